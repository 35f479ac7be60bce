package dev.gfxkiln.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.chip.report.DetectedDevice;
import dev.gfxkiln.chip.report.Detection;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "detect",
        description = "Tell the GPU chips of this machine, or of a report from another. Exits 3 when there is no sure"
                + " answer.",
        footer = {
            "%nExamples:",
            "  gfxkiln detect",
            "  gfxkiln detect --report rocminfo.txt",
            "  ssh node7 amd-smi static | gfxkiln detect --report -",
            "  echo 'Radeon RX 7800 XT' | gfxkiln detect --report -"
        })
final class DetectCommand extends Subcommand {
    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "A GPU tool's output or a card's name; - for standard input.")
    private @Nullable String report;

    @Override
    int run(Terminal terminal) throws IOException {
        Detection detection = detect(terminal, report);
        ObjectNode value = Json.MAPPER.valueToTree(detection);
        String cpu = report == null ? HostCpu.chip().id() : null;
        print(terminal, value.put("cpu", cpu), out -> {
            describe(detection, out);
            if (cpu != null) {
                out.println("On the CPU, --chip " + HostCpu.NAME + " is " + cpu);
            }
        });
        detection.notes().forEach(note -> terminal.err().println("note: " + note));
        if (detection.problem() != null) {
            terminal.err().println("gfxkiln: " + detection.problem());
            return Failure.Kind.NO_FIT.exitCode();
        }
        return 0;
    }

    /** What a {@code --report} option shows, or with none this machine. */
    static Detection detect(Terminal terminal, @Nullable String report) throws IOException {
        if (report == null) {
            return Detection.ofThisMachine(terminal.environment());
        }
        if (report.equals("-")) {
            return Detection.read(Detection.text(terminal.in()));
        }
        Path file = terminal.directory().resolve(report);
        if (Files.isDirectory(file)) {
            throw Failure.badInput(
                    file + " is a folder. Name a file with a GPU tool's output, or - for standard input.");
        }
        try (InputStream in = Files.newInputStream(file)) {
            return Detection.read(Detection.text(in));
        }
    }

    private static void describe(Detection detection, PrintStream out) {
        if (detection.devices().isEmpty()) {
            return;
        }
        TextTable table = new TextTable("#", "CHIP", "FEATURES", "DRIVER", "KIND", "MEMORY", "NAME");
        for (int index = 0; index < detection.devices().size(); index++) {
            DetectedDevice device = detection.devices().get(index);
            table.row(
                    index,
                    device.chip(),
                    device.features().isEmpty() ? null : String.join(" ", device.features()),
                    device.backend(),
                    device.integrated() ? "integrated" : device.chip() == null ? null : "discrete",
                    device.memoryBytes() == 0
                            ? null
                            : String.format(Locale.ROOT, "%.1f GiB", device.memoryBytes() / (double) (1 << 30)),
                    device.name().isEmpty() ? null : device.name());
        }
        table.print(out);
        if (detection.preferred() != null) {
            out.println("\nUse device " + detection.preferred() + ": --chip "
                    + detection.sure().id());
        }
    }
}
