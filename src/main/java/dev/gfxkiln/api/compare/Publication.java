package dev.gfxkiln.api.compare;

import org.jspecify.annotations.Nullable;

/**
 * What publishing an upgrade did with one bundle.
 *
 * @param build the build that publishes it; null when it was left out
 * @param whyNot why it was left out
 * @param refused it passed, but the service would not take it
 */
public record Publication(
        String model,
        String chip,
        @Nullable String build,
        @Nullable String whyNot,
        boolean refused) {
    /**
     * @param variant the name to publish under; null keeps each bundle's
     * @param acceptSlower also publish those whose only fault is that they are slower
     */
    public record Request(@Nullable String variant, boolean acceptSlower) {}
}
