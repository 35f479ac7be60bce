package dev.gfxkiln.tensor;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.tensor.FloatFormat.Specials;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/** The element types that can be read, written and compared, each with its default tolerance. */
public enum ElementType {
    I1("i1", 1, "b1", 0),
    I8("i8", 1, "i1", 0),
    I16("i16", 2, "i2", 0),
    I32("i32", 4, "i4", 0),
    I64("i64", 8, "i8", 0),
    UI8("ui8", 1, "u1", 0),
    UI16("ui16", 2, "u2", 0),
    UI32("ui32", 4, "u4", 0),
    UI64("ui64", 8, "u8", 0),
    F8E4M3FN("f8E4M3FN", 1, "", 0.125),
    F8E4M3FNUZ("f8E4M3FNUZ", 1, "", 0.125),
    F8E5M2("f8E5M2", 1, "", 0.25),
    F8E5M2FNUZ("f8E5M2FNUZ", 1, "", 0.25),
    F16("f16", 2, "f2", 1e-2),
    BF16("bf16", 2, "", 5e-2),
    F32("f32", 4, "f4", 1e-4),
    F64("f64", 8, "f8", 1e-7);

    private static final Map<ElementType, FloatFormat> NARROW = new EnumMap<>(Map.of(
            F8E4M3FN, new FloatFormat(4, 3, 7, Specials.FINITE),
            F8E4M3FNUZ, new FloatFormat(4, 3, 8, Specials.FINITE_UNSIGNED_ZERO),
            F8E5M2, new FloatFormat(5, 2, 15, Specials.IEEE),
            F8E5M2FNUZ, new FloatFormat(5, 2, 16, Specials.FINITE_UNSIGNED_ZERO),
            F16, new FloatFormat(5, 10, 15, Specials.IEEE),
            BF16, new FloatFormat(8, 7, 127, Specials.IEEE)));

    private final String spelling;
    private final int bytes;
    private final String numpy;
    private final double tolerance;

    ElementType(String spelling, int bytes, String numpy, double tolerance) {
        this.spelling = spelling;
        this.bytes = bytes;
        this.numpy = numpy;
        this.tolerance = tolerance;
    }

    /** By MLIR's name, in any case. Signed and signless integers are one type here, as their bytes are. */
    public static Optional<ElementType> named(String name) {
        String signless = name.replaceFirst("^(?i)si", "i");
        return Arrays.stream(values())
                .filter(type -> type.spelling.equalsIgnoreCase(signless))
                .findFirst();
    }

    static Optional<ElementType> ofNumpy(String code) {
        return Arrays.stream(values())
                .filter(type -> type.numpy.equals(code) && !code.isEmpty())
                .findFirst();
    }

    /** Empty where NumPy has no such type. */
    String numpy() {
        return numpy;
    }

    public int bytes() {
        return bytes;
    }

    /** The default for both the absolute and the relative tolerance. Integers must be equal. */
    public double tolerance() {
        return tolerance;
    }

    public boolean isFloat() {
        return tolerance > 0;
    }

    /** Whether a function that takes this type can be given the other's bytes as they are. */
    public boolean takes(ElementType other) {
        return this == other || (!isFloat() && !other.isFloat() && bytes == other.bytes && this != I1 && other != I1);
    }

    boolean isUnsigned() {
        return this == I1 || spelling.startsWith("u");
    }

    /** The next element's bits, sign-extended for a signed integer. */
    long bits(ByteBuffer from) {
        long bits = switch (bytes) {
            case 1 -> from.get();
            case 2 -> from.getShort();
            case 4 -> from.getInt();
            default -> from.getLong();
        };
        return this == I1 ? bits & 1 : isUnsigned() && bytes < 8 ? bits & ((1L << (8 * bytes)) - 1) : bits;
    }

    double value(long bits) {
        return switch (this) {
            case F32 -> Float.intBitsToFloat((int) bits);
            case F64 -> Double.longBitsToDouble(bits);
            case UI64 -> bits < 0 ? (double) bits + 0x1p64 : (double) bits;
            default -> isFloat() ? requireNonNull(NARROW.get(this)).decode((int) bits) : (double) bits;
        };
    }

    long bitsOf(double value) {
        return switch (this) {
            case F32 -> Float.floatToRawIntBits((float) value);
            case F64 -> Double.doubleToRawLongBits(value);
            default -> isFloat() ? requireNonNull(NARROW.get(this)).encode(value) : (long) value;
        };
    }

    /** An element as people and IREE's tools read it. */
    String text(long bits) {
        if (isFloat()) {
            return this == F64 ? Double.toString(value(bits)) : Float.toString((float) value(bits));
        }
        return isUnsigned() ? Long.toUnsignedString(bits) : Long.toString(bits);
    }

    @Override
    public String toString() {
        return spelling;
    }
}
