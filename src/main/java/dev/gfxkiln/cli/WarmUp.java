package dev.gfxkiln.cli;

import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.spec.Spec;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.local.LocalSettings;
import java.util.UUID;

/**
 * Readies what {@code build} needs later, on another core, while the arguments are being parsed. Jackson takes about as long
 * to learn its types as picocli does to learn the options.
 */
final class WarmUp {
    private WarmUp() {}

    static void inTheBackground() {
        Thread thread = new Thread(WarmUp::run, "warm-up");
        thread.setDaemon(true);
        thread.start();
    }

    /** In the order in which a build needs them. It reads no file and reaches no service. */
    static void run() {
        Documents.yaml("name: a", "", Spec.class);
        Json.MAPPER.readerFor(LocalSettings.class);
        Sha256.of(UUID.randomUUID().toString());
        Json.MAPPER.writerFor(BuildRequest.class);
        Json.MAPPER.writerFor(ModuleRequest.class);
        Json.MAPPER.readerFor(Build.class);
    }
}
