package dev.gfxkiln.api.distribution;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.VerificationKey;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an export holds of one model, and how each bundle stood when it was written. The service signs it.
 *
 * @param series stays the same through all indexes of one destination, and in their copies
 * @param number grows with each
 * @param expires null for never
 * @param versions the most recently exported first
 * @param bundles for each version, the one that a client should prefer first
 * @param fit for the chip of each bundle
 */
public record BundleIndex(
        int formatVersion,
        String name,
        String series,
        long number,
        Instant issued,
        @Nullable Instant expires,
        Map<String, String> tags,
        List<String> versions,
        List<Entry> bundles,
        Map<String, List<Fit>> fit) {
    public static final int FORMAT_VERSION = 1;

    /**
     * @param contentSha256 what its version stands for, and {@code recipeSha256} what it was built from, for a service that imports it
     * @param proofSha256 changes with its evidence; null unless it is served
     */
    public record Entry(
            String version,
            String variant,
            String chip,
            String toolchain,
            TargetState state,
            @Nullable Level level,
            @Nullable String reason,
            String manifestSha256,
            @Nullable String provedOn,
            @Nullable String proofSha256,
            String contentSha256,
            String recipeSha256) {
        public Bundle asBundle(String name, Instant time) {
            return new Bundle(
                    0,
                    name,
                    version,
                    variant,
                    chip,
                    toolchain,
                    state,
                    level,
                    manifestSha256,
                    reason,
                    "",
                    time,
                    List.of());
        }

        public Entry withdrawn(TargetState other, @Nullable String why) {
            return new Entry(
                    version,
                    variant,
                    chip,
                    toolchain,
                    other,
                    null,
                    why,
                    manifestSha256,
                    null,
                    null,
                    contentSha256,
                    recipeSha256);
        }
    }

    /**
     * What the fit rule says of a chip's code on some devices.
     *
     * @param objection null when it fits
     */
    public record Fit(
            List<String> devices,
            @Nullable String objection,
            @Nullable String warning) {
        /** Stands for the device's name in an objection. */
        public static final String DEVICE = "{device}";
    }

    /** An index as it is stored, with the keys that its service had. */
    public record Signed(Envelope envelope, List<VerificationKey> keys) {}

    /** The version that a version or a tag stands for here. */
    public Optional<String> settle(String versionOrTag) {
        return Optional.of(tags.getOrDefault(versionOrTag, versionOrTag)).filter(versions::contains);
    }

    public List<Entry> of(String version) {
        return bundles.stream()
                .filter(bundle -> bundle.version().equals(version))
                .toList();
    }
}
