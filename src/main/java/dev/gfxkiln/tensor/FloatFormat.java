package dev.gfxkiln.tensor;

/** A binary floating-point layout narrower than Java's {@code float}: f16, bf16 and the f8 family. */
record FloatFormat(int exponentBits, int fractionBits, int bias, Specials specials) {
    /** Which bit patterns are not numbers. */
    enum Specials {
        /** The top exponent holds the infinities and NaN. */
        IEEE,
        /** No infinity; all ones is NaN. */
        FINITE,
        /** No infinity; what would be negative zero is NaN. */
        FINITE_UNSIGNED_ZERO
    }

    double decode(int bits) {
        int magnitude = bits & (signBit() - 1);
        boolean negative = (bits & signBit()) != 0;
        if (specials == Specials.FINITE_UNSIGNED_ZERO && negative && magnitude == 0) {
            return Double.NaN;
        }
        double value;
        if (magnitude > largest()) {
            value = specials == Specials.IEEE && magnitude == largest() + 1 ? Double.POSITIVE_INFINITY : Double.NaN;
        } else {
            int exponent = magnitude >> fractionBits;
            int fraction = magnitude & ((1 << fractionBits) - 1);
            int significand = exponent == 0 ? fraction : fraction | 1 << fractionBits;
            value = Math.scalb((double) significand, Math.max(exponent, 1) - bias - fractionBits);
        }
        return negative ? -value : value;
    }

    /** Rounds to nearest, ties to even. What is too large becomes infinity, or NaN in a format that has none. */
    int encode(double value) {
        int notANumber = specials == Specials.FINITE_UNSIGNED_ZERO ? signBit() : signBit() - 1;
        if (Double.isNaN(value)) {
            return notANumber;
        }
        int sign = Math.copySign(1, value) < 0 ? signBit() : 0;
        int exponent = Math.max(Math.getExponent(value), 1 - bias);
        double steps = Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
        double magnitude = steps + Math.scalb(exponent + bias - 1.0, fractionBits);
        if (magnitude > largest()) {
            return specials == Specials.IEEE ? sign | (largest() + 1) : notANumber;
        }
        return magnitude == 0 && specials == Specials.FINITE_UNSIGNED_ZERO ? 0 : sign | (int) magnitude;
    }

    private int signBit() {
        return 1 << (exponentBits + fractionBits);
    }

    /** The bits of the largest finite value. */
    private int largest() {
        return switch (specials) {
            case IEEE -> signBit() - (1 << fractionBits) - 1;
            case FINITE -> signBit() - 2;
            case FINITE_UNSIGNED_ZERO -> signBit() - 1;
        };
    }
}
