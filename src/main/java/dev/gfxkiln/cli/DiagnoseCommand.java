package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.diagnosis.Diagnoser;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Facts;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "diagnose",
        description = "Explain the log of a failed compile or run. It needs no service, and exits 0 whatever it finds.",
        footer = {
            "%nExamples:",
            "  gfxkiln diagnose compile.log",
            "  iree-compile model.mlir -o model.vmfb 2>&1 | gfxkiln diagnose -",
            "  gfxkiln diagnose run.log --artifact-chip gfx1100 --device-chip gfx1103"
        })
final class DiagnoseCommand extends Subcommand {
    @Parameters(paramLabel = "LOG", description = "A log file, or - for standard input.")
    String log = "";

    @Option(names = "--artifact-chip", paramLabel = "CHIP", description = "The chip that was compiled for.")
    private @Nullable String artifactChip;

    @Option(names = "--device-chip", paramLabel = "CHIP", description = "The chip that it ran on.")
    private @Nullable String deviceChip;

    @Option(names = "--exit-code", paramLabel = "N", description = "The tool's exit code.")
    private @Nullable Integer exitCode;

    @Option(
            names = "--rules",
            paramLabel = "FILE",
            description = "Your own rules, tried first. Default: GFXKILN_FAILURE_RULES.")
    List<Path> rules = new ArrayList<>();

    @Override
    int run(Terminal terminal) throws IOException {
        List<Path> files = rules.isEmpty()
                ? terminal.setting(Diagnoser.RULES_SETTING).map(terminal.directory()::resolve).stream()
                        .toList()
                : rules;
        Diagnoser diagnoser = Diagnoser.withRules(files);
        Facts facts = new Facts(exitCode, false, canonical(artifactChip), canonical(deviceChip), null);
        Path file = terminal.directory().resolve(log);
        if (!log.equals("-") && Files.isDirectory(file)) {
            throw Failure.badInput(file + " is a folder. Name a log file, or - for standard input.");
        }
        Diagnosis diagnosis =
                log.equals("-") ? diagnoser.diagnose(terminal.in(), facts) : diagnoser.diagnose(file, facts);
        print(terminal, diagnosis, out -> describe(diagnosis, out));
        return 0;
    }

    private static @Nullable String canonical(@Nullable String chip) {
        return chip == null ? null : HostCpu.parse(chip).id();
    }

    /** Shows a diagnosis to a person. */
    static void describe(Diagnosis diagnosis, PrintStream out) {
        out.println(diagnosis.summary());
        if (!diagnosis.excerpt().isEmpty()) {
            out.println();
            diagnosis.excerpt().forEach(line -> out.println("  | " + line));
            out.println();
        }
        if (diagnosis.owner() != Owner.NONE) {
            out.println("Cause:   " + diagnosis.cause());
            out.println("Owner:   " + diagnosis.owner().word());
            String place = Stream.of(diagnosis.op(), diagnosis.location())
                    .filter(Objects::nonNull)
                    .collect(joining(" at "));
            if (!place.isEmpty()) {
                out.println("Where:   " + place);
            }
            out.println("Retry:   "
                    + (diagnosis.retryElsewhere()
                            ? "another node may succeed"
                            : "nothing says that another node would help"));
        }
        out.println("Advice:  " + diagnosis.advice());
    }
}
