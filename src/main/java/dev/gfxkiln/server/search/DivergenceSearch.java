package dev.gfxkiln.server.search;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.build.OnnxOptions;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.CheckOutcome;
import dev.gfxkiln.api.check.CheckPlan;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.work.CutJob;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.server.step.ValidateStep;
import dev.gfxkiln.server.verdict.ValidationPolicy;
import dev.gfxkiln.tensor.Arithmetic;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first node of an ONNX model whose output leaves the reference's. It halves the model: each shorter one is
 * imported, compiled and validated against onnxruntime like any other, on the inputs that the whole one missed on.
 *
 * @param compile that of the whole model, for its toolchain, chip and flags
 */
public record DivergenceSearch(Blob source, OnnxOptions options, Job.Compile compile, PlannedCheck missed)
        implements Search {
    /** How many cuts in a row may fail to run, before the search ends with the range that it has. */
    private static final int MAX_UNUSABLE = 4;

    private sealed interface Finding {}

    private record Right() implements Finding {}

    private record Wrong(Job.Compile compile, Smaller.Miss miss) implements Finding {}

    private record Unusable() implements Finding {}

    @Override
    public String kind() {
        return ReductionSearch.KIND;
    }

    @Override
    public Answer<Smaller> next(Results results, Duration worked, Consumer<String> log) {
        return cut(results, Integer.MAX_VALUE).then(whole -> halve(results, log, whole.total()));
    }

    private Answer<Smaller> halve(Results results, Consumer<String> log, int total) {
        int right = 0;
        int wrong = total;
        int unusable = 0;
        Wrong smallest = null;
        while (unusable < MAX_UNUSABLE && right + unusable + 1 < wrong) {
            int nodes = right + 1 + ((wrong - right - 1) / 2 + unusable) % (wrong - right - 1);
            Answer<Finding> answer = probe(results, nodes);
            if (answer instanceof Answer.Failed<Finding> failed
                    && !RetryPolicy.saysNothingOfTheJob(failed.diagnosis())) {
                answer = new Answer.Done<>(new Unusable());
            }
            if (!(answer instanceof Answer.Done<Finding> done)) {
                return answer.then(never -> new Answer.Wait<>(Map.of()));
            }
            Finding finding = done.value();
            log.accept("The first " + nodes + " of " + total + " nodes: "
                    + finding.getClass().getSimpleName().toLowerCase(Locale.ROOT));
            unusable = finding instanceof Unusable ? unusable + 1 : 0;
            if (finding instanceof Wrong found) {
                wrong = nodes;
                smallest = found;
            } else if (finding instanceof Right) {
                right = nodes;
            }
        }
        return conclude(results, right, wrong, total, smallest);
    }

    private Answer<Smaller> conclude(Results results, int right, int wrong, int total, @Nullable Wrong smallest) {
        return cut(results, wrong)
                .then(cut -> new Answer.Done<>(new Smaller(
                        "The first node whose output leaves the reference's is "
                                + (wrong == right + 1 ? "" : "among those from number " + (right + 1) + " to ")
                                + cut.last() + ", number " + wrong + " of " + total + "."
                                + (smallest == null ? "" : " The model is cut off after it."),
                        smallest == null ? null : smallest.compile(),
                        smallest == null ? null : smallest.miss())));
    }

    private Answer<Finding> probe(Results results, int nodes) {
        return cut(results, nodes).then(cut -> {
            Blob model = cut.model();
            if (model == null) {
                return new Answer.Done<>(new Unusable());
            }
            return ask(results, JobResult.Imported.class, new Job.Import(compile.toolchain(), model, options))
                    .then(imported -> {
                        Job.Compile job = new Job.Compile(
                                compile.toolchain(),
                                compile.chip(),
                                imported.mlir(),
                                compile.flags(),
                                compile.attachments());
                        return ask(results, JobResult.Compiled.class, job)
                                .then(compiled -> ask(results, JobResult.Referenced.class, reference(model))
                                        .then(referenced -> judge(
                                                results,
                                                new Job.Validate(
                                                        job,
                                                        compiled.vmfb(),
                                                        imported.weights(),
                                                        referenced.checks(),
                                                        List.of(),
                                                        List.of(),
                                                        List.of()))));
                    });
        });
    }

    /** The check's own tolerance is for the model's results, so the default applies. */
    private Job reference(Blob model) {
        Check check = missed.check();
        return new Job.OnnxReference(
                model,
                options,
                check.function(),
                new CheckPlan(
                        List.of(new Check(check.function(), check.inputs(), List.of(), null, null, 1, true)),
                        List.of(),
                        requireNonNullElse(missed.arithmetic(), Arithmetic.EXACT)));
    }

    private static Answer<Finding> judge(Results results, Job.Validate job) {
        Answer<Evidence> answer = ValidateStep.passes(results, job.key(), job);
        Optional<Smaller.Miss> miss = results.task(job.key())
                .map(ValidationPolicy::inForce)
                .flatMap(evidence -> Smaller.Miss.of(job, evidence));
        return miss.isPresent()
                ? new Answer.Done<>(new Wrong(job.compile(), miss.get()))
                : answer.then(evidence -> new Answer.Done<>(
                        evidence.checks().stream().anyMatch(CheckOutcome::passed) ? new Right() : new Unusable()));
    }

    private Answer<CutJob.Cut> cut(Results results, int nodes) {
        return ask(results, CutJob.Cut.class, new CutJob(source, nodes));
    }

    private static <R extends JobResult> Answer<R> ask(Results results, Class<R> type, Job job) {
        return results.of(job.key(), type, job);
    }
}
