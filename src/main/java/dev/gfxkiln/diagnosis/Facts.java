package dev.gfxkiln.diagnosis;

import org.jspecify.annotations.Nullable;

/**
 * What the caller knows beside the log.
 *
 * @param exitCode the tool's; a signal may be given as 128 plus its number, or as its negative
 * @param artifactChip the chip that was compiled for
 * @param deviceChip the chip that it ran on; null for a compile
 */
public record Facts(
        @Nullable Integer exitCode,
        boolean timedOut,
        @Nullable String artifactChip,
        @Nullable String deviceChip,
        @Nullable String toolchain) {
    public static final Facts NONE = new Facts(null, false, null, null, null);
}
