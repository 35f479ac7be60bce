package dev.gfxkiln.api.tune;

import dev.gfxkiln.failure.Failure;
import org.jspecify.annotations.Nullable;

/**
 * Asks for a bundle to be tuned.
 *
 * @param version a version or a tag; null for {@code latest}
 * @param toolchain null for the newest that the version has for the chip
 * @param budgetSeconds how long its jobs may keep the fleet busy, however many run at once
 * @param kit its timings are carried to a GPU and back, and no worker makes them
 */
public record TuneRequest(
        String name,
        @Nullable String version,
        String chip,
        @Nullable String toolchain,
        long budgetSeconds,
        boolean kit) {
    public static final long MAX_SECONDS = 24 * 3600;

    public TuneRequest {
        if (budgetSeconds < 1 || budgetSeconds > MAX_SECONDS) {
            throw Failure.badInput("A tuning's budget is from one second to 24 hours.");
        }
    }
}
