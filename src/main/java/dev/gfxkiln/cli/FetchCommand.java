package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sizes;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.fetch.BundleFolder;
import dev.gfxkiln.client.fetch.CacheLimit;
import dev.gfxkiln.client.fetch.FetchReport;
import dev.gfxkiln.client.fetch.Fetcher;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "fetch",
        description = "Download the bundle that fits a machine, and check its signature and digests.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln fetch minilm -o minilm",
            "  gfxkiln fetch minilm:2 --chip gfx1100 --runtime 3.14.0 --accept inspected -o minilm",
            "  gfxkiln fetch minilm:prod --from oci://registry.example.com/models -o minilm",
            "  gfxkiln fetch minilm --report rocminfo.txt --locked -o minilm",
            "%nExit: 0 done, 1 the bundle was refused, 2 bad input, 3 nothing fits, 4 no service."
        })
final class FetchCommand extends Subcommand {

    @Mixin
    private FetchOptions options = new FetchOptions();

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "DIR",
            description = "The folder to write.")
    private Path output = Path.of("");

    @Option(names = "--build-missing", description = "On a miss, build this version for the chip and wait.")
    private boolean buildMissing;

    @Option(names = "--timeout", paramLabel = "TIME", description = "How long --build-missing waits; 2h by default.")
    private String timeout = "2h";

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        try {
            FetchReport fetched = fetch(terminal);
            fetched.warnings().forEach(warning -> terminal.err().println(BuildProgress.plain("WARNING: " + warning)));
            if (fetched.install() != null) {
                terminal.err().println("No IREE runtime is installed here. This bundle needs: " + fetched.install());
            }
            print(terminal, fetched, out -> describe(fetched, out));
            return 0;
        } catch (Failure e) {
            boolean incomplete = e.kind() == Failure.Kind.NO_FIT && !e.details().containsKey("rejected");
            throw incomplete ? e.with("rejected", List.of()) : e;
        }
    }

    private FetchReport fetch(Terminal terminal) throws IOException, InterruptedException {
        options.takingOnlyWhatExists().filter(option -> buildMissing).ifPresent(option -> {
            throw Failure.badInput(
                    "--build-missing makes a new bundle, which " + option + " could not take. Leave one out.");
        });
        Duration limit = WaitOptions.duration("--timeout", timeout);
        BuildProgress progress = new BuildProgress(terminal);
        CacheLimit cacheLimit = new CacheLimit(terminal.home(), terminal.setting(CacheLimit.SETTING), progress::note);
        BundleFolder folder = new BundleFolder(output, terminal.home(), progress::note);
        Connection service = Connections.of(terminal, progress::note);
        FetchOptions.Prepared prepared = options.prepare(terminal, service, progress::note);
        ResolveRequest request = prepared.request();

        Fetcher.Checked bundle;
        try {
            bundle = prepared.fetch(request);
        } catch (Failure e) {
            if (!buildMissing || e.kind() != Failure.Kind.NO_FIT) {
                throw e;
            }
            build(terminal, service, progress, request, limit);
            bundle = prepared.fetcher().fetch(request);
        }
        FetchReport fetched = FetchReport.of(request, bundle, output, folder.write(bundle));
        cacheLimit.enforce();
        return fetched;
    }

    private static void build(
            Terminal terminal, Connection service, BuildProgress progress, ResolveRequest request, Duration limit)
            throws InterruptedException {
        progress.note("No bundle of " + request.name() + " fits " + request.chip() + ", so one is being built.");
        Build build = progress.follow(service, service.api().post("/build-missing", request, Build.class), limit);
        if (Outcome.exitCode(build) != 0) {
            BuildSummary.print(build, service.api().url(), terminal.err());
        }
        if (Outcome.exitCode(build) == 1) {
            throw Failure.failed("Build " + build.id() + " failed, so there is no bundle to fetch.")
                    .with("build", build);
        }
    }

    private static void describe(FetchReport fetched, PrintStream out) {
        out.println("Fetched " + fetched.name() + ":" + fetched.version() + " for " + fetched.chip() + " and IREE "
                + fetched.runtime() + " from " + requireNonNullElse(fetched.service(), "the cache") + " into "
                + fetched.directory());
        TextTable table = new TextTable("FILE", "SIZE", "SHA-256");
        for (Blob blob : fetched.files()) {
            table.row(blob.name(), Sizes.of(blob.size()), blob.sha256().substring(0, 16));
        }
        table.print(out);
        String unproved = ", so no device has run it. `gfxkiln verify` does that here.";
        out.println("The signature and every digest are in order. Level: "
                + fetched.level().word() + (fetched.level() == Level.INSPECTED ? unproved : "."));
    }
}
