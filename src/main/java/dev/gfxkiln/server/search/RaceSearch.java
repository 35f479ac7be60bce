package dev.gfxkiln.server.search;

import com.google.common.collect.ImmutableMap;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Times each module of an old bundle in turns with that of a new one. Among many models one difference would be chance,
 * so a difference counts only when a second timing shows it too.
 *
 * @param jobs by module, each with the new vmfb as its one candidate
 */
public record RaceSearch(Map<String, TimeJob> jobs) implements Search {
    public static final String KIND = "race";

    /** @param speeds by module */
    public record Raced(Map<String, Speed> speeds) {}

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public Answer<Raced> next(Results results, Duration worked, Consumer<String> log) {
        return Answer.all(jobs.entrySet().stream()
                        .map(module -> race(results, module.getValue())
                                .orElse(failure -> Speed.unknown(failure.summary()))
                                .then(speed -> new Answer.Done<>(Map.entry(module.getKey(), speed))))
                        .toList())
                .then(speeds -> new Answer.Done<>(new Raced(ImmutableMap.copyOf(speeds))));
    }

    private static Answer<Speed> race(Results results, TimeJob job) {
        return time(results, job).then(first -> {
            if (first.verdict() != Speed.Verdict.SLOWER && first.verdict() != Speed.Verdict.FASTER) {
                return new Answer.Done<>(first);
            }
            TimeJob again = new TimeJob(
                    job.chip(),
                    job.baseline(),
                    job.candidates(),
                    job.calls(),
                    job.rounds(),
                    false,
                    false,
                    job.occasion() + " again");
            return time(results, again)
                    .then(second -> new Answer.Done<>(
                            second.verdict() == first.verdict() || second.verdict() == Speed.Verdict.UNKNOWN
                                    ? second
                                    : new Speed(
                                            Speed.Verdict.SAME,
                                            second.device(),
                                            second.oldMs(),
                                            second.newMs(),
                                            null)));
        });
    }

    private static Answer<Speed> time(Results results, TimeJob job) {
        return results.of(job.key(), TimeJob.Timed.class, job).then(timed -> new Answer.Done<>(speed(timed)));
    }

    private static Speed speed(TimeJob.Timed timed) {
        TimeJob.Samples before = timed.baseline();
        if (before.problem() != null) {
            return Speed.unknown(before.problem());
        }
        TimeJob.Samples after = timed.candidates().get(0);
        if (after.problem() != null) {
            return Speed.unknown("Of the new one, " + after.problem() + ".");
        }
        Speed.Verdict verdict = after.beats(before)
                ? Speed.Verdict.FASTER
                : before.beats(after) ? Speed.Verdict.SLOWER : Speed.Verdict.SAME;
        return new Speed(verdict, timed.device().name(), before.median(), after.median(), null);
    }
}
