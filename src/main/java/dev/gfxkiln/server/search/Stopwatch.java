package dev.gfxkiln.server.search;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets a search its timings: from workers, or from those that a kit has brought back.
 *
 * @param occasion what sets this search's measurements apart from any other's
 * @param carried by their jobs' keys; null when workers make the timings
 */
public record Stopwatch(String occasion, @Nullable Map<String, TimeJob.Timed> carried) {
    public Stopwatch with(Map<String, TimeJob.Timed> more) {
        Map<String, TimeJob.Timed> all = new TreeMap<>(more);
        all.putAll(requireNonNull(carried));
        return new Stopwatch(occasion, all);
    }

    /** @param wanted is given the job if it is for a kit to run */
    Answer<TimeJob.Timed> time(Results results, TimeJob job, Consumer<TimeJob> wanted) {
        if (carried == null) {
            return results.of(job.key(), TimeJob.Timed.class, job).then(Stopwatch::requireBaseline);
        }
        TimeJob.Timed timed = carried.get(job.key());
        if (timed == null) {
            wanted.accept(job);
            return new Answer.Wait<>(Map.of());
        }
        return requireBaseline(timed);
    }

    private static Answer<TimeJob.Timed> requireBaseline(TimeJob.Timed timed) {
        return timed.baseline().problem() == null
                ? new Answer.Done<>(timed)
                : new Answer.Failed<>(Diagnosis.of(
                        "baseline-failed",
                        Owner.UNKNOWN,
                        "The untuned module did not run: " + timed.baseline().problem(),
                        "Build it again, and see that it is validated."));
    }
}
