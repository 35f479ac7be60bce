package dev.gfxkiln.client.verify;

import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.validation.RunSettings;
import dev.gfxkiln.validation.Validator;
import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Validates a fetched bundle on this machine, as a worker would.
 *
 * @param deviceId null for the first device that fits
 */
public record Verifier(
        FetchedBundle bundle, Toolchain runtime, @Nullable String deviceId) {
    private static final Duration TIME_LIMIT = Duration.ofHours(24);

    public VerifyReport verify(ToolchainCache toolchains, RunSettings settings, Consumer<String> progress)
            throws IOException, InterruptedException {
        try (TemporaryFolder scratch = TemporaryFolder.create("verify")) {
            Device device = LocalDevice.choose(bundle.manifest(), deviceId, runtime, settings, scratch.path());
            Validator validator = new Validator(toolchains, settings, "gfxkiln verify");
            JobContext context =
                    new JobContext(scratch.path(), bundle.blobs(), Blob::of, Writer.nullWriter(), TIME_LIMIT, 1);
            List<VerifyReport.Entry> modules = new ArrayList<>();
            for (Manifest.Entry module : bundle.manifest().modules()) {
                progress.accept("Validating " + module.name() + " on " + device.name() + " ...");
                Evidence evidence = validator.validate(job(module), runtime, device, context);
                modules.add(new VerifyReport.Entry(module.name(), evidence));
            }
            return VerifyReport.of(bundle.manifest(), device, runtime, modules);
        }
    }

    private Job.Validate job(Manifest.Entry module) {
        Manifest manifest = bundle.manifest();
        Optional<BundleProof.Entry> proof = bundle.proof().modules().stream()
                .filter(entry -> entry.name().equals(module.name()))
                .findFirst();
        ToolchainRef toolchain = new ToolchainRef(manifest.toolchain(), manifest.toolchainDigest(), List.of());
        return new Job.Validate(
                new Job.Compile(toolchain, manifest.chip(), module.source(), module.flags(), module.attachments()),
                module.vmfb(),
                module.weights(),
                proof.map(BundleProof.Entry::checks).orElse(List.of()),
                proof.map(BundleProof.Entry::skipFunctions).orElse(List.of()),
                List.of(),
                List.of());
    }
}
