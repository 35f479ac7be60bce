package dev.gfxkiln.api.work;

import dev.gfxkiln.api.check.Device;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A worker as the server knows it.
 *
 * @param drainedBy who drained it, and {@code drainReason} why
 */
public record WorkerStatus(
        String name,
        boolean online,
        boolean draining,
        @Nullable String drainedBy,
        @Nullable String drainReason,
        Instant seen,
        WorkerOffer offer,
        List<Slot> devices) {
    /**
     * One of its devices.
     *
     * @param key the worker's name and the device's id, unique in the fleet
     * @param trusted the worker's token may grant levels for its chip
     * @param quarantine why it gets no tasks until an operator releases it
     * @param selfTestAsked when an operator asked for a self-test that has not run yet
     * @param selfTested when the last such test ran
     */
    public record Slot(
            String key,
            Device device,
            boolean trusted,
            @Nullable String quarantine,
            @Nullable Instant selfTestAsked,
            @Nullable Instant selfTested) {
        public boolean usable() {
            return trusted && quarantine == null && device.problem() == null;
        }
    }

    /** As a clause: "was drained by ann (new driver)". */
    public static String drained(@Nullable String by, @Nullable String reason) {
        return "was drained" + (by == null ? "" : " by " + by) + (reason == null ? "" : " (" + reason + ")");
    }
}
