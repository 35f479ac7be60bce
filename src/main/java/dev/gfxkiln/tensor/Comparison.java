package dev.gfxkiln.tensor;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.document.Word;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a result differs from its reference.
 *
 * @param off how many elements are out of tolerance
 * @param worst the element that uses up most of its tolerance; null when there is no element to compare
 * @param cosine the cosine similarity over the finite elements; null when either side is all zeros
 */
public record Comparison(
        Finding finding,
        String actualType,
        String expectedType,
        long elements,
        long off,
        @Nullable Element worst,
        double largestError,
        @Nullable Double cosine,
        double atol,
        double rtol) {
    /** Below this, differences between a reference's elements are rounding noise that a device need not share. */
    private static final double NOISE = 1e-6;

    /** Errors that scatter by this share of the reference's own deviation leave half its variance unexplained. */
    private static final double UNRELATED = Math.sqrt(0.5);

    public enum Finding implements Word {
        MATCH,
        WRONG_SHAPE,
        NON_FINITE,
        ALL_ZERO,
        CONSTANT,
        /** Each element is within the default tolerance, but together they do not follow the reference. */
        UNRELATED,
        WRONG_VALUES
    }

    /** The values are text because JSON has no NaN, and no exact 64-bit integer. */
    public record Element(List<Long> index, String actual, String expected) {}

    /** The two may differ in element type, as when an f16 result has an f32 reference: the coarser sets the default. */
    public static Comparison of(Tensor actual, Tensor expected, Tolerance tolerance) throws IOException {
        TensorType type = actual.type();
        String expectedType = expected.type().toString();
        if (!type.shape().equals(expected.type().shape())) {
            return new Comparison(Finding.WRONG_SHAPE, type.toString(), expectedType, 0, 0, null, 0, null, 0, 0);
        }
        ElementType got = type.element();
        // MLIR's integers have no sign, so a uint8 reference for an i8 result is compared by its bits.
        ElementType wanted =
                got.takes(expected.type().element()) ? got : expected.type().element();
        Tensor reference = new Tensor(new TensorType(type.shape(), wanted), expected.file());
        Statistics range = Statistics.of(reference);
        double standard =
                got.isFloat() ? Math.max(Math.max(got.tolerance(), wanted.tolerance()), tolerance.rounding()) : 0;
        // A fixed default would pass anything against small values, such as probabilities, and among large values
        // would fail those that happen to be near zero.
        double scale = range.rootMeanSquare() == 0 ? 1 : Math.min(range.rootMeanSquare(), Math.max(1, range.typical()));
        double atol = requireNonNullElse(tolerance.absolute(), standard * scale);
        double rtol = requireNonNullElse(tolerance.relative(), standard);
        Differences differences = Differences.between(actual, reference, atol, rtol, tolerance.allowNonFinite());

        Statistics own = Statistics.of(actual);
        double size = Math.max(Math.abs(range.minimum()), Math.abs(range.maximum()));
        double noise = standard / 4 * size + NOISE;
        boolean clearlyVaried = range.maximum() - range.minimum() > 2 * noise;
        boolean flat = own.finite() > 1 && !own.varies() && range.varies();
        boolean tooManyOff = differences.off() > (tolerance.isDefault() ? tolerance.excused() : 0);
        // Around a large mean, a relative tolerance also passes values that have nothing of the reference's pattern.
        boolean unrelated = tolerance.isDefault()
                && tolerance.excused() == 0
                && range.deviation() > noise
                && differences.scatter() > UNRELATED * range.deviation();
        Finding finding;
        if (differences.nonFinite() > 0) {
            finding = Finding.NON_FINITE;
        } else if (flat && (clearlyVaried || tooManyOff)) {
            finding = own.maximum() == 0 ? Finding.ALL_ZERO : Finding.CONSTANT;
        } else {
            finding = tooManyOff ? Finding.WRONG_VALUES : unrelated ? Finding.UNRELATED : Finding.MATCH;
        }
        return new Comparison(
                finding,
                type.toString(),
                expectedType,
                type.elements(),
                differences.off(),
                differences.worst(),
                differences.largestError(),
                differences.cosine(),
                atol,
                rtol);
    }

    public boolean matches() {
        return finding == Finding.MATCH;
    }

    /** A clause that follows the result's name. */
    public String describe() {
        String figures = String.format(
                        Locale.ROOT,
                        "%d of %d elements (%s%%) are outside atol %s, rtol %s",
                        off,
                        elements,
                        brief(100.0 * (double) off / (double) Math.max(1, elements)),
                        brief(atol),
                        brief(rtol))
                + (worst == null
                        ? ""
                        : "; worst at " + worst.index() + ": " + worst.actual() + ", expected " + worst.expected())
                + similarity();
        return switch (finding) {
            case MATCH ->
                "matches: largest error " + brief(largestError)
                        + (off == 0
                                ? ""
                                : ", with " + off + " of " + elements
                                        + " elements off, as a rounding of the inputs causes in the reference too")
                        + similarity();
            case WRONG_SHAPE -> "is " + actualType + ", but the reference is " + expectedType;
            case NON_FINITE -> "or its reference has NaN or infinity: " + figures;
            case ALL_ZERO -> "is all zeros, but the reference varies: " + figures;
            case CONSTANT -> "is constant, but the reference varies: " + figures;
            case UNRELATED ->
                "does not follow its reference: its errors are about as large as the reference's own variation";
            case WRONG_VALUES -> "is wrong: " + figures;
        };
    }

    private String similarity() {
        return cosine == null ? "" : String.format(Locale.ROOT, "; cosine similarity %.6f", cosine);
    }

    private static String brief(double value) {
        BigDecimal rounded = new BigDecimal(value).round(new MathContext(3)).stripTrailingZeros();
        return value >= 1 && value < 1e6 ? rounded.toPlainString() : rounded.toString();
    }
}
