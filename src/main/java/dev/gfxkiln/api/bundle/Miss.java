package dev.gfxkiln.api.bundle;

import dev.gfxkiln.api.Level;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The fetches that asked for the same thing and found nothing, and still would.
 *
 * @param runtime null when they named none
 * @param obstacle what is in the way of a bundle that has been asked for already; null when there is none
 * @param buildId the build of that bundle
 */
public record Miss(
        long id,
        String name,
        String version,
        String variant,
        String chip,
        @Nullable String runtime,
        Level accept,
        long count,
        Instant lastSeen,
        @Nullable String obstacle,
        @Nullable String buildId) {}
