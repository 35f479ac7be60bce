package dev.gfxkiln.server.search;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.server.step.ValidateStep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Puts together what an exploration found, and holds it to the model's checks and to a fresh measurement of the whole.
 * If the kernels' configs fall short, the flags alone get their chance.
 */
public record ProofSearch(List<Proposal> proposals, Stopwatch stopwatch) implements Search {
    public static final String KIND = "prove";

    private static final int ROUNDS = 9;

    public record Proposal(TuningBaseline baseline, List<String> flags, List<SpecJob.Entry> kernels) {}

    public record Proved(List<Verdict> modules) {}

    /**
     * @param winner null for no gain
     * @param why what came of the last attempt, if there is no winner
     */
    public record Verdict(String module, @Nullable Winner winner, String why) {}

    public record Winner(List<String> flags, @Nullable Blob spec, Blob vmfb, TimeJob.Timed timed) {}

    private record Built(Job.Compile job, @Nullable Blob spec, Blob vmfb) {}

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public Answer<Proved> next(Results results, Duration worked, Consumer<String> log) {
        return prove(results, job -> {});
    }

    /** The timings that a kit must bring next. */
    public List<TimeJob> wanted(Results results) {
        List<TimeJob> wanted = new ArrayList<>();
        prove(results, wanted::add);
        return wanted;
    }

    private Answer<Proved> prove(Results results, Consumer<TimeJob> wanted) {
        return Answer.all(proposals.stream()
                        .map(proposal -> compiling(results, proposal)
                                .then(kernels -> attempt(results, proposal, kernels, wanted)
                                        .then(verdict ->
                                                verdict.winner != null || kernels.isEmpty() || proposal.flags.isEmpty()
                                                        ? new Answer.Done<>(verdict)
                                                        : attempt(results, proposal, List.of(), wanted))))
                        .toList())
                .then(verdicts -> new Answer.Done<>(new Proved(verdicts)));
    }

    /** In the model a kernel has its neighbours fused in, with which its config may not compile. Those are left out. */
    private static Answer<List<SpecJob.Entry>> compiling(Results results, Proposal proposal) {
        if (proposal.kernels.isEmpty()) {
            return new Answer.Done<>(List.of());
        }
        Answer<Built> together = build(results, proposal, proposal.kernels);
        if (!(together instanceof Answer.Failed)) {
            return together.then(built -> new Answer.Done<>(proposal.kernels));
        }
        return Answer.all(proposal.kernels.stream()
                        .map(kernel -> build(results, proposal, List.of(kernel))
                                .then(built -> new Answer.Done<>(List.of(kernel)))
                                .orElse(failure -> List.of()))
                        .toList())
                .then(kept ->
                        new Answer.Done<>(kept.stream().flatMap(List::stream).toList()));
    }

    private Answer<Verdict> attempt(
            Results results, Proposal proposal, List<SpecJob.Entry> kernels, Consumer<TimeJob> wanted) {
        TuningBaseline module = proposal.baseline;
        if (proposal.flags.isEmpty() && kernels.isEmpty()) {
            return new Answer.Done<>(new Verdict(module.module(), null, "nothing that was tried is faster"));
        }
        return build(results, proposal, kernels)
                .then(built -> validated(results, module, built).then(passed -> {
                    TimeJob job = new TimeJob(
                            module.plan().chip(),
                            module.running(module.vmfb()),
                            List.of(module.running(built.vmfb)),
                            module.calls(),
                            ROUNDS,
                            false,
                            true,
                            stopwatch.occasion());
                    return stopwatch.time(results, job, wanted).then(timed -> {
                        TimeJob.Samples tuned = timed.candidates().get(0);
                        return new Answer.Done<>(
                                tuned.beats(timed.baseline())
                                        ? new Verdict(
                                                module.module(),
                                                new Winner(proposal.flags, built.spec, built.vmfb, timed),
                                                "")
                                        : new Verdict(
                                                module.module(),
                                                null,
                                                "of the best that was found, "
                                                        + requireNonNullElse(
                                                                tuned.problem(), "the gain is within the noise")));
                    });
                }))
                .orElse(failure ->
                        new Verdict(module.module(), null, "the best that was found failed (" + failure.cause() + ")"));
    }

    private static Answer<?> validated(Results results, TuningBaseline module, Built built) {
        if (module.validation() == null) {
            return new Answer.Done<>(built);
        }
        Job.Validate job = module.validation().of(built.job, built.vmfb);
        return ValidateStep.passes(results, job.key(), job);
    }

    private static Answer<Built> build(Results results, Proposal proposal, List<SpecJob.Entry> kernels) {
        if (kernels.isEmpty()) {
            return compile(results, proposal, null);
        }
        SpecJob job = new SpecJob(kernels);
        return results.of(job.key(), SpecJob.Written.class, job)
                .then(written -> compile(results, proposal, written.spec()));
    }

    private static Answer<Built> compile(Results results, Proposal proposal, @Nullable Blob spec) {
        Job.Compile job = proposal.baseline.compile(proposal.baseline.mlir(), proposal.flags, spec);
        return results.of(job.key(), JobResult.Compiled.class, job)
                .then(compiled -> new Answer.Done<>(new Built(job, spec, compiled.vmfb())));
    }
}
