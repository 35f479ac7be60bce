package dev.gfxkiln.tensor;

import org.jspecify.annotations.Nullable;

/**
 * What a check allows: an element passes when |actual - expected| ≤ absolute + relative × |expected|.
 *
 * @param absolute null for the element type's default, which shrinks with a reference of small values
 * @param relative null for the element type's default
 * @param allowNonFinite NaN and infinity pass where the reference has the same
 */
public record Tolerance(@Nullable Double absolute, @Nullable Double relative, boolean allowNonFinite) {
    public static final Tolerance DEFAULT = new Tolerance(null, null, false);
}
