package dev.gfxkiln.api.compare;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.document.Texts;
import dev.gfxkiln.document.Word;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An old and a new module, timed in turns on one device.
 *
 * @param oldMs the median, as is {@code newMs}
 * @param problem why the verdict is unknown
 */
public record Speed(
        Verdict verdict,
        @Nullable String device,
        @Nullable Double oldMs,
        @Nullable Double newMs,
        @Nullable String problem) {
    public enum Verdict implements Word {
        SLOWER,
        FASTER,
        /** They differ by no more than the noise. */
        SAME,
        /** The timing was begun, and did not come about. */
        UNKNOWN
    }

    public static Speed unknown(String problem) {
        return new Speed(Verdict.UNKNOWN, null, null, null, problem);
    }

    /** The share by which the new one is slower; 0 unless that is the verdict. */
    public double slowdown() {
        return verdict == Verdict.SLOWER ? requireNonNull(newMs) / requireNonNull(oldMs) - 1 : 0;
    }

    public String describe() {
        return problem != null
                ? "Its timing failed. " + Texts.sentence(problem)
                : String.format(
                        Locale.ROOT,
                        "It takes %.3f ms against %.3f ms on %s%s.",
                        newMs,
                        oldMs,
                        device,
                        verdict == Verdict.SAME ? ", which is within the noise" : "");
    }
}
