package dev.gfxkiln.api.compare;

import java.util.List;

/**
 * Asks for two sets of bundles to be compared, chip by chip.
 *
 * @param before {@code NAME[:VERSION][/VARIANT][@TOOLCHAIN]}, where the version may be a tag, as is {@code after}
 * @param chips empty for all
 */
public record CompareRequest(String before, String after, List<String> chips) {}
