package dev.gfxkiln.api.distribution;

import dev.gfxkiln.api.bundle.Envelope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Brings an export's index, or one of its bundles, into a service. The bundle's files must have been uploaded.
 *
 * @param trust public keys to believe for this request, which only an admin may name
 * @param manifest its exact text; null to apply the index's tags and revocations instead
 * @param versions those whose tags are applied
 */
public record ImportRequest(
        BundleIndex.Signed index,
        List<String> trust,
        @Nullable String manifest,
        List<Envelope> attestations,
        List<String> versions) {
    /** @param build null unless a bundle was imported */
    public record Answer(@Nullable String build, List<String> notes) {}
}
