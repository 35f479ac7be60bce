package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.KeyPins;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.fetch.Fetcher;
import dev.gfxkiln.client.fetch.LockFile;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "lock",
        description = "Pin a model's version, its manifest for each chip and the service's keys in gfxkiln.lock.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln lock minilm",
            "  gfxkiln lock minilm:2 --chip gfx1100,gfx942 --runtime 3.14.0",
            "  gfxkiln fetch minilm --locked -o minilm"
        })
final class LockCommand extends Subcommand {
    @Mixin
    private BundleOptions wanted = new BundleOptions();

    @Option(
            names = "--chip",
            split = ",",
            paramLabel = "CHIP",
            description = "Each must have a bundle. By default, every bundle at the accepted level.")
    private List<String> chips = new ArrayList<>();

    @Option(names = "--runtime", paramLabel = "VERSION", description = "Only bundles for this IREE runtime.")
    private @Nullable String runtime;

    @Override
    int run(Terminal terminal) throws IOException {
        ModelReference model = wanted.model();
        Level accept = wanted.accept();
        Path file = wanted.lockFile(terminal);
        LockFile lock = Files.exists(file) ? LockFile.read(file) : new LockFile(1, List.of());
        List<String> devices =
                BuildCommand.words(chips).stream().map(RequestedMachine::named).toList();
        // Locking again must not let a new machine's first use replace the keys that the team agreed on.
        Optional<TrustedKeys> agreed = lock.find(model.name(), wanted.variant())
                .filter(entry -> terminal.setting(KeyPins.SETTING).isEmpty())
                .map(entry -> entry.trusted(file));
        Connection service = Connections.of(terminal, terminal.err()::println);
        Fetcher fetcher = new Fetcher(
                wanted.source(terminal, service),
                terminal.home(),
                BundleOptions.pins(terminal),
                offered -> agreed.map(keys -> keys.rotatedTo(offered)),
                terminal.err()::println);

        String asked = requireNonNullElse(model.version(), Names.LATEST);
        List<Bundle> bundles = fetcher.list(model.name(), asked);
        String version = bundles.isEmpty() ? asked : bundles.get(0).version();
        List<ResolveRequest> requests = devices.isEmpty()
                ? everyBundle(bundles, terminal, model.name(), version, accept)
                : devices.stream()
                        .map(chip -> request(version, chip, List.of()))
                        .toList();
        Set<LockFile.Pin> pins =
                new TreeSet<>(Comparator.comparing(LockFile.Pin::chip).thenComparing(LockFile.Pin::toolchain));
        Set<String> keys = new TreeSet<>();
        for (ResolveRequest request : requests) {
            Fetcher.Checked bundle = fetcher.resolve(request);
            Manifest manifest = bundle.attested().manifest();
            pins.add(new LockFile.Pin(
                    manifest.chip(), manifest.toolchain(), bundle.attested().manifestSha256()));
            keys.addAll(bundle.keys().keys());
        }
        LockFile.Entry entry =
                new LockFile.Entry(model.name(), version, wanted.variant(), List.copyOf(keys), List.copyOf(pins));
        lock.with(entry).write(file);
        print(terminal, entry, out -> {
            out.println("Locked " + model.name() + ":" + version + " in " + file);
            TextTable table = new TextTable("CHIP", "IREE", "MANIFEST");
            pins.forEach(pin -> table.row(pin.chip(), pin.toolchain(), pin.manifestSha256()));
            table.print(out);
        });
        return 0;
    }

    private List<ResolveRequest> everyBundle(
            List<Bundle> bundles, Terminal terminal, String name, String version, Level accept) {
        List<ResolveRequest> requests = new ArrayList<>();
        List<Resolution.Rejected> rejected = new ArrayList<>();
        for (Bundle bundle : bundles) {
            if (!bundle.variant().equals(wanted.variant())
                    || (runtime != null && Versions.compare(runtime, bundle.toolchain()) != 0)) {
                continue;
            }
            if (bundle.state().servable()
                    && bundle.manifestSha256() != null
                    && bundle.level() != null
                    && bundle.level().reaches(accept)) {
                requests.add(request(version, bundle.chip(), List.of(bundle.manifestSha256())));
            } else {
                rejected.add(
                        Resolution.Rejected.of(bundle, bundle.state().word() + ", and not served at " + accept.word()));
            }
        }
        rejected.forEach(bundle -> terminal.err()
                .println("Left out " + bundle.chip() + ", IREE " + bundle.toolchain() + ": " + bundle.reason() + "."));
        if (requests.isEmpty()) {
            throw Failure.noFit("No bundle of " + name + ":" + version + " can be locked at the level " + accept.word()
                            + ". `gfxkiln list bundles --name " + name + "` shows what there is.")
                    .with("rejected", rejected);
        }
        return requests;
    }

    private ResolveRequest request(String version, String chip, List<String> manifests) {
        return new ResolveRequest(
                wanted.model().name(),
                version,
                wanted.variant(),
                chip,
                null,
                runtime,
                wanted.accept(),
                null,
                manifests);
    }
}
