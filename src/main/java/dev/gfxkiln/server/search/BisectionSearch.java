package dev.gfxkiln.server.search;

import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.bisect.Bisector;
import dev.gfxkiln.bisect.Trial;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds what to drop from a failing compile. Its trials are ordinary tasks, so any worker runs them, and a build that
 * follows its advice finds its compile done.
 *
 * @param others the same request, resolved for each other toolchain
 * @param skipped the toolchains that refused the request before any compile
 * @param unplanned the toolchains that are still to be installed and to join one of those two
 */
public record BisectionSearch(
        Job.Compile failing,
        List<Job.Compile> others,
        int maxCompiles,
        int maxSeconds,
        List<BisectOutcome.ToolchainTrial> skipped,
        List<String> unplanned)
        implements Search {
    public static final String KIND = "bisect";

    /** Whether the two ask for the same, however far each is planned. */
    public boolean asksTheSame(BisectionSearch other) {
        return failing.equals(other.failing)
                && maxCompiles == other.maxCompiles
                && maxSeconds == other.maxSeconds
                && toolchains().equals(other.toolchains());
    }

    public Set<String> toolchains() {
        return Stream.of(
                        others.stream().map(job -> job.toolchain().version()),
                        skipped.stream().map(BisectOutcome.ToolchainTrial::version),
                        unplanned.stream())
                .flatMap(Function.identity())
                .collect(Collectors.toSet());
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public Answer<BisectOutcome> next(Results results, Duration worked, Consumer<String> log) {
        if (!unplanned.isEmpty()) {
            return new Answer.Wait<>(Map.of());
        }
        boolean timeLeft = worked.toSeconds() < maxSeconds;
        Map<String, Job> awaited = new LinkedHashMap<>();
        List<Diagnosis> faults = new ArrayList<>();
        Bisector.Trials trials = job -> {
            Answer<JobResult> answer = results.of(job.key(), JobResult.class, job);
            if (answer instanceof Answer.Failed<JobResult> failed) {
                if (RetryPolicy.saysNothingOfTheJob(failed.diagnosis())) {
                    faults.add(failed.diagnosis());
                    return Trial.PENDING;
                }
                return Trial.failed(failed.diagnosis());
            }
            if (answer instanceof Answer.Done) {
                return Trial.PASSED;
            }
            awaited.put(job.key(), job);
            return timeLeft ? Trial.PENDING : Trial.OUT_OF_TIME;
        };
        Optional<BisectOutcome> outcome = new Bisector(trials, log).run(failing, others, maxCompiles, worked);
        if (!faults.isEmpty()) {
            return new Answer.Failed<>(faults.get(0));
        }
        return outcome.isPresent() ? new Answer.Done<>(outcome.get()) : new Answer.Wait<>(awaited);
    }
}
