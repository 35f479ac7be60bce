package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.KeyPins;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.fetch.BundleSource;
import dev.gfxkiln.client.fetch.ExportSource;
import dev.gfxkiln.client.fetch.LockFile;
import dev.gfxkiln.client.fetch.ServiceSource;
import dev.gfxkiln.oci.ImageSource;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code fetch}, {@code lock} and {@code run} say about the bundles that they want. */
final class BundleOptions {
    @Parameters(paramLabel = "NAME[:VERSION]", description = "The model, with a version or a tag; latest by default.")
    private String reference = "";

    @Option(names = "--variant", paramLabel = "NAME", description = "A variant other than default.")
    private String variant = Names.DEFAULT_VARIANT;

    @Option(names = "--accept", paramLabel = "LEVEL", description = "inspected, loaded (the default) or verified.")
    private String accept = "loaded";

    @Option(names = "--lock-file", paramLabel = "FILE", description = "In place of gfxkiln.lock in this folder.")
    @Nullable
    Path lockFile;

    @Option(
            names = "--from",
            paramLabel = "SOURCE",
            description = "An export in place of the service: oci://REGISTRY/REPOSITORY, a URL or a folder.")
    @Nullable
    String from;

    /** The service is reached only if it is the source. */
    BundleSource source(Terminal terminal, Connection service) {
        return from == null
                ? new ServiceSource(service, terminal.home())
                : new ExportSource(ImageSource.at(from, terminal.directory(), terminal.environment()), terminal.home());
    }

    ModelReference model() {
        return ModelReference.parse(reference);
    }

    String variant() {
        return Names.require("--variant", variant);
    }

    Level accept() {
        return Connections.level(accept);
    }

    Path lockFile(Terminal terminal) {
        return requireNonNullElse(lockFile, terminal.directory().resolve(LockFile.NAME));
    }

    static KeyPins pins(Terminal terminal) {
        return new KeyPins(terminal.home(), terminal.setting(KeyPins.SETTING), terminal.err()::println);
    }
}
