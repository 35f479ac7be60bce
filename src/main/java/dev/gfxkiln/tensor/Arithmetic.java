package dev.gfxkiln.tensor;

import dev.gfxkiln.document.Word;

/** The coarsest rounding that a model does on the way to its results, finest first. It widens default tolerances. */
public enum Arithmetic implements Word {
    /** Integers and f64 alone, or not known: the result's own type sets the tolerance. */
    EXACT(0),
    F32(ElementType.F32.tolerance()),
    F16(ElementType.F16.tolerance()),
    BF16(ElementType.BF16.tolerance()),
    /** Values are rounded to 8 bits or fewer: quantised integers, or an f8 type. */
    QUANTIZED(ElementType.F8E5M2.tolerance());

    private final double tolerance;

    Arithmetic(double tolerance) {
        this.tolerance = tolerance;
    }

    public double tolerance() {
        return tolerance;
    }

    public Arithmetic coarser(Arithmetic other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
