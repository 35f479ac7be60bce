package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.blob.Sizes;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.ServiceOrigin;
import dev.gfxkiln.client.fetch.CacheLimit;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.distribution.ExportWriter;
import dev.gfxkiln.distribution.ImageTags;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.oci.ImageStore;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        description =
                "Write a version's bundles, with a signed index, to a registry or a folder, from which machines fetch with no service.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln export minilm:prod oci://registry.example.com/team/models",
            "  gfxkiln export minilm:2 /media/usb/models --chip gfx1100 --accept inspected --lifetime 90d",
            "%nEvery export also brings the destination's other bundles of the model up to date, revocations included.",
            "Exit: 0 done, 2 bad input, 3 no bundle to export, 4 the service or the registry is not reached or refuses."
        })
final class ExportCommand extends Subcommand {
    @Parameters(
            index = "0",
            paramLabel = "NAME[:VERSION]",
            description = "The model, with a version or a tag; latest by default.")
    private String reference = "";

    @Parameters(index = "1", paramLabel = "DESTINATION", description = "oci://REGISTRY/REPOSITORY, or a folder.")
    private String destination = "";

    @Option(
            names = "--chip",
            split = ",",
            paramLabel = "CHIP",
            description = "Only the bundles that fit these chips. Each must have one.")
    List<String> chips = new ArrayList<>();

    @Option(names = "--accept", paramLabel = "LEVEL", description = "inspected, loaded (the default) or verified.")
    private String accept = "loaded";

    @Option(
            names = "--lifetime",
            paramLabel = "TIME",
            description = "How long clients believe the index, such as 12h or 30d (the default), or forever.")
    private String lifetime = "30d";

    @Option(
            names = "--keep",
            paramLabel = "COUNT",
            description = "List only this many of the latest exported versions, and those that have a tag.")
    private @Nullable Integer keep;

    @Option(
            names = "--replace",
            description = "Drop what the destination has of this model, even if another service exported it.")
    private boolean replace;

    /** @param tags its plain tags, which name an image of it alone */
    record Exported(
            String variant,
            String chip,
            String toolchain,
            TargetState state,
            @Nullable Level level,
            String manifestSha256,
            List<String> tags) {}

    record Report(
            String name,
            String version,
            String destination,
            String tag,
            long number,
            Instant issued,
            @Nullable Instant expires,
            List<String> publicKeys,
            long sentBytes,
            List<Exported> bundles,
            List<Resolution.Rejected> leftOut) {}

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        ModelReference model = ModelReference.parse(reference);
        IndexRequest request = new IndexRequest(
                model.name(),
                requireNonNullElse(model.version(), Names.LATEST),
                BuildCommand.words(chips).stream().map(RequestedMachine::named).toList(),
                false,
                Connections.level(accept),
                lifetime.strip().matches("(?i)never|forever")
                        ? null
                        : WaitOptions.duration("--lifetime", lifetime).toSeconds(),
                keep,
                null);
        ImageStore store = ImageStore.at(destination, terminal.directory(), terminal.environment());
        CacheLimit cacheLimit =
                new CacheLimit(terminal.home(), terminal.setting(CacheLimit.SETTING), terminal.err()::println);
        ApiClient api = Services.connect(terminal);
        // So that a misspelt name leaves no folder behind.
        api.call(
                "GET",
                "/bundles?limit=1&name=" + ApiClient.encode(request.name()) + "&version="
                        + ApiClient.encode(request.version()),
                null);
        ExportWriter.Result result = new ExportWriter(
                        new ServiceOrigin(api, BlobCache.ofClient(terminal.home(), terminal.err()::println)),
                        store,
                        terminal.err()::println)
                .write(request, replace);
        cacheLimit.enforce();

        BundleIndex index = result.index();
        Map<String, String> tags = ImageTags.ofBundles(index);
        Report report = new Report(
                index.name(),
                result.answer().version(),
                store.address(),
                ImageTags.ofModel(index.name()),
                index.number(),
                index.issued(),
                index.expires(),
                result.answer().index().keys().stream()
                        .map(VerificationKey::publicKey)
                        .toList(),
                result.sentBytes(),
                index.of(result.answer().version()).stream()
                        .map(bundle -> new Exported(
                                bundle.variant(),
                                bundle.chip(),
                                bundle.toolchain(),
                                bundle.state(),
                                bundle.level(),
                                bundle.manifestSha256(),
                                List.copyOf(Maps.filterValues(tags, bundle.manifestSha256()::equals)
                                        .keySet())))
                        .toList(),
                result.answer().leftOut());
        report.leftOut()
                .forEach(bundle -> terminal.err()
                        .println(BuildProgress.plain("Left out " + bundle.chip() + ", IREE " + bundle.toolchain() + ": "
                                + bundle.reason() + ".")));
        print(terminal, report, out -> describe(report, request.version(), out));
        return 0;
    }

    private static void describe(Report report, String asked, PrintStream out) {
        out.println("Exported " + report.name() + ":" + report.version() + " to " + report.destination() + ", sending "
                + Sizes.of(report.sentBytes()) + ".");
        TextTable table = new TextTable("CHIP", "VARIANT", "IREE", "STANDING", "IMAGE TAG");
        report.bundles()
                .forEach(bundle -> table.row(
                        bundle.chip(),
                        bundle.variant(),
                        bundle.toolchain(),
                        requireNonNullElse(bundle.level(), bundle.state()),
                        bundle.tags().stream()
                                .min(Comparator.comparing(String::length))
                                .orElse(null)));
        table.print(out);
        out.println("The index is number " + report.number()
                + (report.expires() == null
                        ? ", and never expires."
                        : ". Clients refuse it after " + report.expires().truncatedTo(ChronoUnit.SECONDS)
                                + ", so export again before then."));
        out.println(
                "Next: GFXKILN_PUBLIC_KEY=" + String.join(",", report.publicKeys()) + " gfxkiln fetch " + report.name()
                        + ":" + asked + " --from " + Texts.shellWord(report.destination()) + " -o " + report.name());
    }
}
