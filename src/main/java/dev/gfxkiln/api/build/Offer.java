package dev.gfxkiln.api.build;

import org.jspecify.annotations.Nullable;

/**
 * A change to the request with which a failed target's bundle has been built, but not published.
 *
 * @param command applies it
 * @param trialBuild the id of the build that tried it
 * @param appliedBuild the id of the build that applied it; null until then
 */
public record Offer(
        long id,
        String change,
        String consequence,
        String command,
        String trialBuild,
        @Nullable String appliedBuild) {}
