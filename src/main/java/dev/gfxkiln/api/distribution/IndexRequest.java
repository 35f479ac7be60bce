package dev.gfxkiln.api.distribution;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the index of an export that adds one version to what a destination holds.
 *
 * @param version a version or a tag
 * @param chips each must have a bundle, unless {@code onlyAsFilter}; empty for all
 * @param lifetimeSeconds null for an index that never expires
 * @param keep how many versions the index lists at most, besides those that a tag points to; null for all
 * @param previous the destination's index. Each of its bundles is listed again, as it stands now
 */
public record IndexRequest(
        String name,
        String version,
        List<String> chips,
        boolean onlyAsFilter,
        Level accept,
        @Nullable Long lifetimeSeconds,
        @Nullable Integer keep,
        @Nullable Envelope previous) {
    private static final long MAX_LIFETIME_SECONDS = 100L * 366 * 24 * 3600;
    private static final int MAX_CHIPS = 256;

    public IndexRequest {
        if ((lifetimeSeconds != null && (lifetimeSeconds < 1 || lifetimeSeconds > MAX_LIFETIME_SECONDS))
                || (keep != null && keep < 1)
                || chips.size() > MAX_CHIPS) {
            throw Failure.badInput(
                    "An index lives from a second to 100 years, keeps at least one version, and names at most "
                            + MAX_CHIPS + " chips.");
        }
    }

    public IndexRequest after(@Nullable Envelope other) {
        return new IndexRequest(name, version, chips, onlyAsFilter, accept, lifetimeSeconds, keep, other);
    }

    /**
     * @param bundleIds by their manifests' digests, the bundles of the index that the service serves
     * @param leftOut the version's bundles that are below the accepted level
     */
    public record Answer(
            BundleIndex.Signed index, String version, Map<String, Long> bundleIds, List<Resolution.Rejected> leftOut) {}
}
