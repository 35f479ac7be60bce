package dev.gfxkiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.triage.Reduction;
import dev.gfxkiln.files.AtomicWrite;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "reproducer",
        description =
                "Cut a failed compile or a wrong result down, download it as an archive that needs only pip and a shell, and print a bug report for IREE.",
        footer = {
            "%nExamples:",
            "  gfxkiln reproducer BUILD_ID",
            "  gfxkiln reproducer BUILD_ID --chip gfx1103 -o crash.zip > report.md"
        })
final class ReproducerCommand extends Subcommand {
    private static final long POLL_MILLIS = 500;

    @Mixin
    private FailedTarget failed = new FailedTarget();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Default: reproducer-TARGET.zip here.")
    private @Nullable Path output;

    @Option(names = "--whole", description = "Take the whole model, without waiting for it to be cut down.")
    private boolean whole;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Take the whole model after waiting this long. Default: 30m.")
    private String timeout = "30m";

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(WaitOptions.duration("--timeout", timeout));
        failed.buildPath();
        ApiClient api = Services.connect(terminal);
        long target = failed.choose(api, terminal, TargetState.FAILED, TargetState.REJECTED, TargetState.REVOKED)
                .id();
        boolean smaller = !whole && reduce(api, target, deadline, terminal);
        Path place = requireNonNullElse(output, terminal.directory());
        Path file = Files.isDirectory(place) ? place.resolve("reproducer-" + target + ".zip") : place;
        String report;
        try (InputStream in = api.open("/targets/" + target + "/bug-report?whole=" + whole, Map.of())) {
            report = new String(in.readAllBytes(), UTF_8);
        }
        try (InputStream in = api.open("/targets/" + target + "/reproducer?whole=" + whole, Map.of())) {
            AtomicWrite.file(file, draft -> Files.copy(in, draft));
        }
        terminal.err()
                .println("Wrote " + file + ". It holds " + (smaller ? "part of " : "")
                        + "the model, so check that you may share it.");
        print(
                terminal,
                Map.of("targetId", target, "file", file.toString(), "bugReport", report),
                out -> out.print(report));
        return 0;
    }

    private static boolean reduce(ApiClient api, long target, Instant deadline, Terminal terminal)
            throws InterruptedException {
        String said = "";
        String path = "/targets/" + target + "/reduction";
        for (Reduction reduction = api.post(path, null, Reduction.class);
                ;
                reduction = api.get(path, Reduction.class)) {
            if (reduction.waitingFor() != null) {
                terminal.err()
                        .println(BuildProgress.plain(
                                "It is not cut down yet, since that waits for " + reduction.waitingFor() + "."));
                return false;
            }
            if (!reduction.summary().equals(said)) {
                said = reduction.summary();
                terminal.err().println(BuildProgress.plain(said));
            }
            if (reduction.ended() || Instant.now().isAfter(deadline)) {
                return reduction.smaller();
            }
            Thread.sleep(POLL_MILLIS);
        }
    }
}
