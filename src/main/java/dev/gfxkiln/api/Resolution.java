package dev.gfxkiln.api;

import java.util.List;

/**
 * The bundle that fits. A miss is a problem of type no-fit, with {@code rejected}.
 *
 * @param deviceChip the chip that the request named, or that was read from its report
 */
public record Resolution(Bundle bundle, String deviceChip, List<String> warnings, List<Rejected> rejected) {
    /** A bundle of the version that does not fit, and why. */
    public record Rejected(String chip, String toolchain, String variant, String reason) {}
}
