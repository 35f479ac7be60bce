package dev.gfxkiln.api.check;

import dev.gfxkiln.blob.Blob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a tuned vmfb compared with the untuned one, in a measurement made after it was chosen.
 *
 * @param baselineMillis one for each round, as is {@code tunedMillis}
 * @param spec the tuning spec, which is stored as a blob; null if flags alone made the gain
 * @param carriedBy the token that brought the timings in a kit; null if a worker measured them
 */
public record TuningEvidence(
        String card,
        List<Double> baselineMillis,
        List<Double> tunedMillis,
        List<String> addedFlags,
        @Nullable Blob spec,
        @Nullable String carriedBy) {}
