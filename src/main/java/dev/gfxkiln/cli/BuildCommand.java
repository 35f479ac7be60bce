package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.Origin;
import dev.gfxkiln.api.export.Export;
import dev.gfxkiln.api.export.ExportOptions;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.ExportWatch;
import dev.gfxkiln.client.Submission;
import dev.gfxkiln.client.fetch.CacheLimit;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.client.spec.Hub;
import dev.gfxkiln.client.spec.Modules;
import dev.gfxkiln.client.spec.PytorchModel;
import dev.gfxkiln.client.spec.Sources;
import dev.gfxkiln.client.spec.Spec;
import dev.gfxkiln.client.spec.SpecFile;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.ErrorContext;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "build",
        description = "Compile a model for each chip, validate it there, and publish it.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln build hf://openai/whisper-tiny --chip gfx1100,gfx942,cpu --accept inspected",
            "  gfxkiln build examples/attention --chip gfx1100,gfx942,cpu --accept inspected",
            "  gfxkiln build model.mlir --chip w7900 --flag=--iree-opt-level=O3 --variant o3",
            "  gfxkiln build . --no-tag --label commit=1a2b3c --junit report.xml",
            "%nExit: 0 done, 1 a target failed, 2 bad input, 3 held or timed out, 4 no service."
        })
final class BuildCommand extends Subcommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "PATH",
            description =
                    "A gfxkiln.yaml or a folder with one (. by default); a PyTorch model as hf://owner/repo, a folder or a"
                            + " .pt2 file; or a .mlir, .mlirbc or .onnx file, which may be hf://owner/repo/path.")
    private String path = ".";

    @Option(names = "--chip", split = ",", paramLabel = "CHIP", description = "The chips, in place of the spec's.")
    private List<String> chips = new ArrayList<>();

    @Option(
            names = "--toolchain",
            split = ",",
            paramLabel = "VERSION",
            description = "The IREE releases, in place of the spec's.")
    private List<String> toolchains = new ArrayList<>();

    @Option(names = "--name", paramLabel = "NAME", description = "The model's name, in place of the spec's.")
    private @Nullable String name;

    @Option(
            names = "--version",
            paramLabel = "VERSION",
            description = "By default a digest of sources, weights, profile and flags.")
    private @Nullable String version;

    @Option(names = "--variant", paramLabel = "NAME", description = "Another build of the same version, such as tuned.")
    private @Nullable String variant;

    @Mixin
    private ModelOptions modelOptions = new ModelOptions();

    @Mixin
    private RequestFlags requestFlags = new RequestFlags();

    @Option(names = "--accept", paramLabel = "LEVEL", description = "inspected, loaded (the default) or verified.")
    private String accept = "loaded";

    @Option(names = "--tag", paramLabel = "TAG", description = "The tag to move on success, in place of latest.")
    private @Nullable String tag;

    @Option(names = "--no-tag", description = "Move no tag, as for a pull request.")
    private boolean noTag;

    @Option(
            names = "--label",
            paramLabel = "KEY=VALUE",
            description = "Record a label, such as the commit, with the build.")
    private Map<String, String> labels = new LinkedHashMap<>();

    @Option(names = "--priority", paramLabel = "N", description = "Higher goes first in the queue; 0 by default.")
    private int priority;

    @Option(
            names = "--max-regression",
            paramLabel = "SHARE",
            description = "Fail a target that got slower by more than this, such as 0.1.")
    private @Nullable Double maxRegression;

    @Option(names = "--force", description = "Run again what is known to fail the same way.")
    private boolean force;

    @Option(names = "--no-repair", description = "After a failure, try neither other flags nor other requests.")
    private boolean noRepair;

    @Mixin
    private SandboxConsent consent = new SandboxConsent();

    @Mixin
    private WaitOptions waiting = new WaitOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Duration limit = waiting.check();
        BuildProgress progress = new BuildProgress(terminal);
        Connection service = Connections.of(terminal, progress::note);
        CacheLimit cacheLimit = new CacheLimit(terminal.home(), terminal.setting(CacheLimit.SETTING), progress::note);
        SpecFile file = SpecFile.read(path, terminal.directory());
        BlobCache cache = BlobCache.ofClient(terminal.home(), progress::note);
        Sources sources = new Sources(
                file.folder(), cache.digests(), new Hub(terminal::setting, terminal.home(), cache, progress::note));
        Instant deadline = Instant.now().plus(limit);
        BuildRequest request = request(file, sources, service, terminal, progress, deadline);
        Build build = Submission.send(service, request, sources.uploads(), progress::note);
        cacheLimit.enforce();
        progress.note("Build " + build.id() + " of " + Outcome.title(build) + ": "
                + build.targets().size() + (build.targets().size() == 1 ? " target" : " targets"));
        return waiting.finish(this, terminal, service, progress, build, Duration.between(Instant.now(), deadline));
    }

    private BuildRequest request(
            SpecFile file,
            Sources sources,
            Connection service,
            Terminal terminal,
            BuildProgress progress,
            Instant deadline)
            throws IOException, InterruptedException {
        Spec spec = file.spec();
        Level level = Connections.level(accept);
        checkOptions();
        String modelName = requireNonNull(named(file, "name", name, spec.name()));
        String modelVersion = named(file, "version", version, spec.version());
        String modelVariant = named(file, "variant", variant, spec.variant());
        List<String> wantedChips = chips(file, service, terminal);
        Optional<ExportOptions> exportOptions = modelOptions.over(file);
        consent.require(file, service, terminal);
        Modules.Content content = Modules.read(file, sources, service);
        Origin origin = null;
        Long exportId = null;
        if (exportOptions.isPresent()) {
            PytorchModel model = PytorchModel.find(requireNonNull(spec.model()), file, sources);
            origin = model.origin();
            Export export = new ExportWatch(service, progress::note).run(model, exportOptions.get(), force, deadline);
            exportId = export.id();
            content = content.with(export);
        }
        RequestFlags.Applied applied = requestFlags.applyTo(file, content.modules(), terminal);
        RequestFlags.Gathered gathered = applied.gathered();
        gathered.notes().forEach(progress::note);
        gathered.attachments().files().forEach(sources::add);
        return new BuildRequest(
                modelName,
                modelVersion,
                modelVariant,
                wantedChips,
                words(toolchains.isEmpty() ? spec.toolchains() : toolchains),
                gathered.profile(),
                gathered.profileYaml(),
                applied.flags(),
                gathered.attachments().blobs(),
                content.files(),
                applied.modules(),
                level,
                tag,
                noTag,
                labels,
                priority,
                maxRegression,
                force,
                UUID.randomUUID().toString(),
                origin,
                exportId,
                noRepair);
    }

    private void checkOptions() {
        Names.requireLabels(labels);
        if (tag != null) {
            Names.require("--tag", tag);
            if (noTag) {
                throw Failure.badInput("--tag and --no-tag contradict each other. Keep one.");
            }
        }
        if (maxRegression != null && !(Double.isFinite(maxRegression) && maxRegression >= 0)) {
            throw Failure.badInput("--max-regression is a share of at least 0, such as 0.1 for 10%.");
        }
    }

    private static @Nullable String named(
            SpecFile file, String field, @Nullable String option, @Nullable String written) {
        if (option != null) {
            return Names.require("--" + field, option);
        }
        return written == null ? null : Names.require(file.name() + ": " + field, written);
    }

    private List<String> chips(SpecFile file, Connection service, Terminal terminal) throws IOException {
        List<String> wanted = words(chips.isEmpty() ? file.spec().chips() : chips).stream()
                .map(chip -> HostCpu.spelledOut(chip).toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
        if (wanted.isEmpty()) {
            throw Failure.badInput(
                    "No chip is named, and gfxkiln never assumes one. Pass --chip, such as --chip gfx1100,cpu"
                            + (file.implied() ? "" : ", or list chips in " + file.name())
                            + ". `gfxkiln detect` names this machine's.");
        }
        // Another service may have chips that this catalogue lacks, so it judges for itself.
        if (service.local() && !knownToRunningService(wanted, service, terminal)) {
            String place = chips.isEmpty() ? file.name() + ": chips" : "--chip";
            ErrorContext.checking(place, () -> wanted.forEach(ChipCatalog.standard()::parse));
        }
        return wanted;
    }

    /** Asking is quicker than loading the catalogue here. A service is not started for a misspelt chip. */
    private static boolean knownToRunningService(List<String> chips, Connection service, Terminal terminal)
            throws IOException {
        if (Services.localService(terminal).running().isEmpty()) {
            return false;
        }
        try {
            chips.forEach(chip -> service.api().call("GET", "/chips/" + ApiClient.encode(chip), null));
            return true;
        } catch (Failure e) {
            return false;
        }
    }

    /** A list, whether it was written as one or with commas. */
    static List<String> words(List<String> entries) {
        return entries.stream()
                .flatMap(entry -> Stream.of(entry.split(",")))
                .map(String::strip)
                .filter(word -> !word.isEmpty())
                .distinct()
                .toList();
    }
}
