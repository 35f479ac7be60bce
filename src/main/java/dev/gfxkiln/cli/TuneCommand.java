package dev.gfxkiln.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.tune.TuneRequest;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.TimingKit;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.sandbox.Sandbox;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tune",
        description =
                "Find flags and tile choices that make a bundle faster on its device, and publish the winner as the variant tuned.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln tune minilm --chip gfx1100 --budget 30m -o tuned",
            "  gfxkiln tune minilm --chip gfx1100 --stop",
            "  gfxkiln tune minilm --chip gfx1100 --kit kit     (and on the GPU's machine: gfxkiln tune --run kit)",
            "%nInterrupting this command leaves the tuning running; the same command follows it again.",
            "Exit: 0 done, with or without a gain; 1 it failed; 3 the kit must go to the GPU, or the time is up."
        })
final class TuneCommand extends Subcommand {
    private static final long POLL_MILLIS = 1000;

    @Parameters(
            arity = "0..1",
            paramLabel = "NAME[:VERSION]",
            description = "The model, with a version or a tag; latest by default.")
    private @Nullable String model;

    @Option(names = "--chip", paramLabel = "CHIP", description = "The chip of the bundle to tune.")
    private @Nullable String chip;

    @Option(names = "--toolchain", paramLabel = "VERSION", description = "Its IREE release; the newest by default.")
    private @Nullable String toolchain;

    @Option(names = "--budget", paramLabel = "TIME", description = "How long it may keep the fleet busy. Default: 30m.")
    private String budget = "30m";

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Stop waiting after this long. Default: 24h. The tuning goes on.")
    private String timeout = "24h";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Write the profile and the specs that rebuild the winner.")
    private @Nullable Path output;

    @Option(names = "--stop", description = "Try nothing more, and prove the best so far.")
    private boolean stop;

    @Option(
            names = "--kit",
            paramLabel = "DIR",
            description = "Send this folder's timings, and pack the next candidates into it.")
    private @Nullable Path kit;

    @Option(
            names = "--run",
            paramLabel = "DIR",
            description = "Time a kit's candidates on this machine, with no service.")
    private @Nullable Path toRun;

    @Mixin
    private RunOptions runOptions = new RunOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        if (toRun != null) {
            Device device =
                    new TimingKit(toRun).run(runOptions.settings(terminal, Sandbox.probe()), terminal.err()::println);
            print(
                    terminal,
                    Map.of("device", device),
                    out -> out.println("Timed. Take the kit back, and run the command that packed it again."));
            return 0;
        }
        if (model == null || chip == null) {
            throw Failure.badInput("Name the model and its chip: gfxkiln tune NAME --chip CHIP.");
        }
        ModelReference reference = ModelReference.parse(model);
        TuneRequest request = new TuneRequest(
                reference.name(),
                reference.version(),
                RequestedMachine.named(chip),
                toolchain,
                WaitOptions.duration("--budget", budget).toSeconds(),
                kit != null);
        Instant deadline = Instant.now().plus(WaitOptions.duration("--timeout", timeout));
        Connection service = Connections.of(terminal, terminal.err()::println);
        Tuning tuning = follow(service, begin(service.api(), request), deadline, terminal.err());

        BlobCache cache = BlobCache.ofClient(terminal.home(), terminal.err()::println);
        BlobSource blobs = blob -> cache.get(blob, offset -> service.api().download(blob.sha256(), offset));
        if (kit != null && !tuning.wanted().isEmpty()) {
            new TimingKit(kit).pack(tuning, LocalIree.cache(terminal), blobs);
        }
        if (output != null && tuning.profile() != null) {
            AtomicWrite.text(Files.createDirectories(output).resolve("profile.yaml"), tuning.profile());
            for (Blob spec : tuning.specs()) {
                AtomicWrite.file(output.resolve(spec.name()), draft -> Files.copy(blobs.get(spec), draft));
            }
        }
        print(terminal, Json.MAPPER.<ObjectNode>valueToTree(tuning).without("wanted"), out -> describe(tuning, out));
        return tuning.state() == Tuning.State.DONE
                ? 0
                : tuning.state() == Tuning.State.FAILED ? 1 : Failure.Kind.NO_FIT.exitCode();
    }

    private Tuning begin(ApiClient api, TuneRequest request) throws IOException {
        Tuning tuning = api.post("/tunings", request, Tuning.class);
        String path = "/tunings/" + tuning.id();
        Optional<TimingKit.Timings> carried = kit == null ? Optional.empty() : new TimingKit(kit).timings();
        if (carried.isPresent()) {
            tuning =
                    api.post(path + "/timings", new Tuning.Carried(carried.get().timings()), Tuning.class);
        }
        return stop ? api.post(path + "/stop", null, Tuning.class) : tuning;
    }

    /** Until it ends, or waits for a kit. Each trial and each change is said once. */
    private Tuning follow(Connection service, Tuning first, Instant deadline, PrintStream progress)
            throws InterruptedException {
        Set<String> said = new HashSet<>();
        Tuning tuning = first;
        while (true) {
            Stream.of(
                            tuning.history().stream()
                                    .map(trial -> trial.module() + ": " + trial.what() + ": " + trial.outcome()),
                            Stream.ofNullable(tuning.waitingFor())
                                    .filter(why -> !why.startsWith("a free"))
                                    .map(why -> "It waits for " + why + "."),
                            Stream.of(tuning)
                                    .filter(now -> !now.state().ended())
                                    .map(Tuning::summary))
                    .flatMap(Function.identity())
                    .filter(said::add)
                    .forEach(line -> progress.println(BuildProgress.plain(line)));
            if (tuning.state().ended()
                    || !tuning.wanted().isEmpty()
                    || Instant.now().isAfter(deadline)) {
                return tuning;
            }
            Thread.sleep(POLL_MILLIS);
            tuning = service.retrying(api -> api.get("/tunings/" + first.id(), Tuning.class), Instant.MAX);
        }
    }

    private void describe(Tuning tuning, PrintStream out) {
        out.println(tuning.name() + ":" + tuning.version() + " on " + tuning.chip() + ", IREE " + tuning.toolchain()
                + ", after " + tuning.trials() + " trials");
        Double before = tuning.baselineMs();
        Double after = tuning.tunedMs();
        if (tuning.variant() != null && before != null && after != null) {
            out.printf(
                    Locale.ROOT,
                    "%.3f ms untuned and %.3f ms tuned on %s: %.2f times as fast%n",
                    before,
                    after,
                    tuning.card(),
                    before / after);
        }
        out.println(
                tuning.wanted().isEmpty()
                        ? tuning.summary()
                        : "The kit is packed. On the GPU's machine run `gfxkiln tune --run " + kit
                                + "`, bring it back, and run this again.");
        if (tuning.variant() != null) {
            out.println("Next: gfxkiln fetch " + tuning.name() + ":" + tuning.version() + " --variant "
                    + tuning.variant() + " --chip " + tuning.chip());
        }
    }
}
