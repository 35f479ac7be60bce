package dev.gfxkiln.tensor;

import org.jspecify.annotations.Nullable;

/**
 * What a check allows: an element passes when |actual - expected| ≤ absolute + relative × |expected|.
 *
 * @param absolute null for the default, which follows the size of the reference's values
 * @param relative null for the default
 * @param allowNonFinite NaN and infinity pass where the reference has the same
 * @param rounding the least default for floats, whatever their type, because of how the model computes them
 * @param excused how many finite elements may be outside the defaults
 */
public record Tolerance(
        @Nullable Double absolute, @Nullable Double relative, boolean allowNonFinite, double rounding, long excused) {
    public static final Tolerance DEFAULT = new Tolerance(null, null, false);

    /** Rounding errors add up like a random walk. The factor leaves room for a sum that is taken term by term. */
    private static final double ERROR_PER_ROOT_OF_TERMS = 16 * 0x1p-24;

    public Tolerance(@Nullable Double absolute, @Nullable Double relative, boolean allowNonFinite) {
        this(absolute, relative, allowNonFinite, 0, 0);
    }

    /** @param terms how many input elements may have been summed into each element of the result */
    public Tolerance fittedTo(Arithmetic arithmetic, long terms, long unsteady) {
        double sum = arithmetic == Arithmetic.EXACT ? 0 : ERROR_PER_ROOT_OF_TERMS * Math.sqrt((double) terms);
        return new Tolerance(absolute, relative, allowNonFinite, Math.max(arithmetic.tolerance(), sum), unsteady);
    }

    public Tolerance withDefaults() {
        return new Tolerance(null, null, allowNonFinite, rounding, excused);
    }

    boolean isDefault() {
        return absolute == null && relative == null;
    }
}
