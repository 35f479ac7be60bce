package dev.gfxkiln.server.search;

import dev.gfxkiln.api.check.CheckOutcome;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a target's failure could be cut down to.
 *
 * @param compile null if nothing smaller fails
 * @param miss for wrong numbers, how the smaller model showed them
 */
public record Smaller(
        String summary,
        Job.@Nullable Compile compile,
        @Nullable Miss miss) {
    /** One check that a vmfb missed. */
    public record Miss(Map<String, List<Blob>> weights, PlannedCheck check, CheckOutcome outcome, Evidence evidence) {
        /** The first that compared the published bytes with a reference, and missed it. */
        public static Optional<Miss> of(Job.Validate job, Evidence evidence) {
            List<PlannedCheck> compared = job.checks().stream()
                    .filter(check -> check.reference() != PlannedCheck.Reference.NONE)
                    .toList();
            List<CheckOutcome> outcomes = evidence.checks().stream()
                    .filter(outcome -> outcome.cell() == null && outcome.reference() != PlannedCheck.Reference.NONE)
                    .toList();
            return IntStream.range(0, Math.min(compared.size(), outcomes.size()))
                    .filter(i -> !outcomes.get(i).passed() && outcomes.get(i).runs() > 0)
                    .mapToObj(i ->
                            new Miss(job.weights(), compared.get(i).withSecondOpinion(null), outcomes.get(i), evidence))
                    .findFirst();
        }
    }
}
