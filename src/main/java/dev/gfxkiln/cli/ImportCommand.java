package dev.gfxkiln.cli;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.client.BuildWatch;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.ExportImporter;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.fetch.CacheLimit;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.distribution.ExportedModel;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.oci.ImageSource;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        description =
                "Bring an export's bundles into this service, with their evidence, and validate them on its devices.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln import /media/usb/models",
            "  gfxkiln import oci://registry.example.com/team/models minilm:prod --trust PUBLIC_KEY",
            "%nExit: 0 done; 1 the export was refused, or a bundle failed here; 2 bad input; 3 the time is up; 4 its key is not trusted."
        })
final class ImportCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "SOURCE", description = "oci://REGISTRY/REPOSITORY, a URL or a folder.")
    private String source = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "NAME[:VERSION]",
            description = "Only this model, or this version of it.")
    private @Nullable String reference;

    @Option(names = "--chip", split = ",", paramLabel = "CHIP", description = "Only the bundles that fit these chips.")
    List<String> chips = new ArrayList<>();

    @Option(
            names = "--trust",
            split = ",",
            paramLabel = "KEY",
            description = "Believe this public key, besides the service's GFXKILN_IMPORT_KEYS. It needs an admin.")
    List<String> trust = new ArrayList<>();

    @Option(names = "--timeout", paramLabel = "TIME", description = "How long to wait for validations; 2h by default.")
    private String timeout = "2h";

    record Row(
            String name,
            String version,
            String variant,
            String chip,
            String toolchain,
            String manifestSha256,
            TargetState state,
            @Nullable Level level,
            String build) {}

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Duration limit = WaitOptions.duration("--timeout", timeout);
        ModelReference model = reference == null ? null : ModelReference.parse(reference);
        List<Chip> wanted = chips.stream().map(HostCpu::parse).toList();
        ImageSource images = ImageSource.at(source, terminal.directory(), terminal.environment());
        Map<String, ExportedModel> models = model == null
                ? ExportedModel.all(images)
                : Map.of(model.name(), ExportedModel.require(images, model.name()));
        if (models.isEmpty()) {
            throw Failure.badInput(images.address() + " holds no export. Name what `gfxkiln export` wrote.");
        }
        BuildProgress progress = new BuildProgress(terminal);
        CacheLimit cacheLimit = new CacheLimit(terminal.home(), terminal.setting(CacheLimit.SETTING), progress::note);
        Connection service = Connections.of(terminal, progress::note);
        ExportImporter importer = new ExportImporter(
                service.api(), BlobCache.ofClient(terminal.home(), progress::note), trust, progress::note);
        List<ExportImporter.Imported> imported = new ArrayList<>();
        for (Map.Entry<String, ExportedModel> one : models.entrySet()) {
            imported.addAll(importer.carry(
                    one.getValue(), one.getKey(), model == null ? null : model.version(), wanted, images.address()));
        }
        cacheLimit.enforce();
        if (imported.isEmpty() && !wanted.isEmpty()) {
            throw Failure.noFit(images.address() + " has no bundle that fits " + String.join(", ", chips) + ".");
        }

        Instant deadline = Instant.now().plus(limit);
        List<Row> rows = new ArrayList<>();
        TextTable table = new TextTable("MODEL", "CHIP", "IREE", "STATE", "LEVEL", "BUILD");
        int exit = 0;
        for (ExportImporter.Imported one : imported) {
            Build build =
                    BuildWatch.follow(service, Connections.build(service.api(), one.build()), deadline, now -> {});
            if (Outcome.exitCode(build) != 0) {
                BuildSummary.print(build, service.api().url(), terminal.err());
                exit = exit == 1 ? 1 : Outcome.exitCode(build);
            }
            Bundle bundle =
                    service.api().get("/bundles/" + build.targets().get(0).bundleId(), Bundle.class);
            rows.add(new Row(
                    one.name(),
                    bundle.version(),
                    bundle.variant(),
                    bundle.chip(),
                    bundle.toolchain(),
                    one.bundle().manifestSha256(),
                    bundle.state(),
                    bundle.level(),
                    build.id()));
            table.row(
                    Outcome.title(build),
                    bundle.chip(),
                    bundle.toolchain(),
                    bundle.state(),
                    bundle.level(),
                    build.id());
        }
        print(terminal, Map.of("bundles", rows), table::print);
        return exit;
    }
}
