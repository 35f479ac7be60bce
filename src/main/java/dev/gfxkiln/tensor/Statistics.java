package dev.gfxkiln.tensor;

import java.io.IOException;

/** What one pass over a tensor shows. The minimum, maximum and root mean square are those of its finite elements. */
public record Statistics(long finite, long nonFinite, double minimum, double maximum, double rootMeanSquare) {
    public static Statistics of(Tensor tensor) throws IOException {
        long count = tensor.type().elements();
        long finite = 0;
        double minimum = Double.POSITIVE_INFINITY;
        double maximum = Double.NEGATIVE_INFINITY;
        double squares = 0;
        try (Elements elements = new Elements(tensor)) {
            for (long position = 0; position < count; position++) {
                double value = tensor.type().element().value(elements.nextBits());
                if (Double.isFinite(value)) {
                    finite++;
                    minimum = Math.min(minimum, value);
                    maximum = Math.max(maximum, value);
                    squares += value * value;
                }
            }
        }
        return new Statistics(
                finite, count - finite, minimum, maximum, finite == 0 ? 0 : Math.sqrt(squares / (double) finite));
    }

    public boolean varies() {
        return minimum < maximum;
    }

    /** Whether matching it is evidence: a device that computes nothing gives zeros or some other constant. */
    public boolean isInformative() {
        return varies() || (finite == 1 && minimum != 0);
    }
}
