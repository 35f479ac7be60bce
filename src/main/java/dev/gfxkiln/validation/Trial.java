package dev.gfxkiln.validation;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Check;
import dev.gfxkiln.api.CheckOutcome;
import dev.gfxkiln.api.PlannedCheck;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.tensor.Comparison;
import dev.gfxkiln.tensor.Statistics;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.Tolerance;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One check, prepared once and then run on any number of runners. */
final class Trial {
    /** After a wrong first run, this many runs in all tell a flaky fault from a steady one. */
    private static final int RUNS_WHEN_WRONG = 5;

    private final PlannedCheck planned;
    private final Invocation invocation;
    private final List<Tensor> expected;

    /** @param fault why the numbers are wrong; null when they are right or were not compared */
    record Result(CheckOutcome outcome, @Nullable Diagnosis fault) {}

    Trial(Workspace workspace, Vmfb vmfb, PlannedCheck planned, BlobSource blobs) throws IOException, RunFailed {
        this.planned = planned;
        this.invocation = Invocation.of(workspace, vmfb, planned.check(), blobs);
        this.expected =
                planned.check().expect().isEmpty() ? List.of() : invocation.expected(workspace, planned.check(), blobs);
    }

    Invocation invocation() {
        return invocation;
    }

    boolean isGuess() {
        return planned.reference() == PlannedCheck.Reference.GUESSED;
    }

    boolean hasReference() {
        return planned.reference() != PlannedCheck.Reference.NONE && !expected.isEmpty();
    }

    CheckOutcome outcome(int runs, String summary) {
        return new CheckOutcome(invocation.function(), planned.reference(), false, runs, summary);
    }

    /** Runs the check at least once, and starts no repeat after {@code until}. */
    Result run(Runner runner, Instant until) throws IOException, InterruptedException, RunFailed {
        if (!hasReference()) {
            return runUncompared(runner);
        }
        int repeats = requireNonNullElse(planned.check().repeats(), CheckRules.DEFAULT_REPEATS);
        List<Comparison> shown = List.of();
        int runs = 0;
        int wrong = 0;
        do {
            List<Comparison> comparisons = compare(runner.run(invocation));
            shown = wrong == 0 ? comparisons : shown;
            runs++;
            wrong += comparisons.stream().allMatch(Comparison::matches) ? 0 : 1;
        } while (runs < repeats
                && Instant.now().isBefore(until)
                && (wrong == 0 || (wrong == runs && runs < RUNS_WHEN_WRONG)));

        String name = invocation.function();
        int index = telling(shown);
        String detail = "result " + index + " " + shown.get(index).describe();
        String summary = wrong == 0
                ? name + " was right in " + runs + " of " + runs + " runs"
                        + (runs < repeats ? " (time ran out before " + repeats + ")" : "") + "; " + detail
                : name + (wrong < runs ? " is flaky," : " was") + " wrong in " + wrong + " of " + runs + " runs; "
                        + detail;
        CheckOutcome outcome =
                new CheckOutcome(name, planned.reference(), wrong == 0, runs, summary, null, false, shown);
        return new Result(
                outcome,
                wrong == 0 ? null : fault(wrong < runs, shown.get(index).finding(), summary + "."));
    }

    /** With no reference, one run still shows that the function takes these inputs and ends. */
    private Result runUncompared(Runner runner) throws IOException, InterruptedException, RunFailed {
        String summary = invocation.function() + " ran once, but was not compared: "
                + requireNonNullElse(planned.note(), "it has no reference");
        try {
            long nonFinite = 0;
            for (Tensor result : runner.run(invocation)) {
                nonFinite += Statistics.of(result).nonFinite();
            }
            return new Result(
                    outcome(
                            1,
                            summary + (nonFinite == 0 ? "" : " (" + nonFinite + " of its values are NaN or infinite)")),
                    null);
        } catch (Runner.Incomparable e) {
            return new Result(outcome(1, summary), null);
        }
    }

    private List<Comparison> compare(List<Tensor> results) throws IOException {
        Check check = planned.check();
        Tolerance tolerance = new Tolerance(check.atol(), check.rtol(), check.allowNonFinite());
        List<Comparison> comparisons = new ArrayList<>();
        for (int index = 0; index < results.size(); index++) {
            comparisons.add(Comparison.of(results.get(index), expected.get(index), tolerance));
        }
        return comparisons;
    }

    /** The first result that is wrong, or else the one with the largest error. */
    private static int telling(List<Comparison> comparisons) {
        return IntStream.range(0, comparisons.size())
                .boxed()
                .max(Comparator.comparingDouble(index -> comparisons.get(index).matches()
                        ? comparisons.get(index).largestError()
                        : Double.POSITIVE_INFINITY))
                .orElseThrow();
    }

    private Diagnosis fault(boolean flaky, Comparison.Finding finding, String summary) {
        if (flaky) {
            return Diagnosis.of(
                    "flaky",
                    Owner.COMPILER,
                    summary,
                    "The same inputs gave right and wrong results, so a retry would only hide it. Try another"
                            + " toolchain, or fewer optimisation flags.");
        }
        String doubt = planned.reference() == PlannedCheck.Reference.GIVEN
                ? "Check that expect belongs to these inputs and weights. "
                : "";
        String next = "A matrix: in the spec shows whether the driver, the allocator or the weights' form matters.";
        return switch (finding) {
            case WRONG_SHAPE -> Diagnosis.of("wrong-shape", Owner.REQUEST, summary, "Give expect the result's shape.");
            case NON_FINITE ->
                Diagnosis.of(
                        "non-finite-output",
                        Owner.COMPILER,
                        summary,
                        "An f16 sum may have overflowed. If the model means to return such values, set allowNonFinite"
                                + " in the check.");
            case ALL_ZERO ->
                Diagnosis.of(
                        "all-zero-output", Owner.COMPILER, summary, "Check that the weights are not splats. " + next);
            case CONSTANT -> Diagnosis.of("constant-output", Owner.COMPILER, summary, doubt + next);
            case WRONG_VALUES, MATCH ->
                Diagnosis.of(
                        "wrong-numbers",
                        Owner.COMPILER,
                        summary,
                        doubt + "If the error is only rounding, widen atol or rtol. Otherwise try another toolchain. "
                                + next);
        };
    }
}
