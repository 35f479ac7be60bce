package dev.gfxkiln.server.search;

import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import java.time.Duration;
import java.util.function.Consumer;

/** Makes a failed compile small. */
public record ReductionSearch(ReduceJob job) implements Search {
    public static final String KIND = "reduce";

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public Answer<Smaller> next(Results results, Duration worked, Consumer<String> log) {
        return results.of(KIND, ReduceJob.Reduced.class, job)
                .then(reduced -> new Answer.Done<>(new Smaller(
                        reduced.compile() == null
                                ? "It could not be made smaller: " + reduced.subject() + "."
                                : "It is cut down to " + reduced.subject()
                                        + ", which fails in the same way and has no weights.",
                        reduced.compile(),
                        null)));
    }
}
