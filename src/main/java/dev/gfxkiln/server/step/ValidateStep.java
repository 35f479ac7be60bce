package dev.gfxkiln.server.step;

import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.server.verdict.ValidationPolicy;

/** A validation as a search needs it: passed, failed, or without a verdict so far. */
public final class ValidateStep {
    private ValidateStep() {}

    /** A software device's rejection counts, although its task waits on for a real GPU. */
    public static Answer<Evidence> passes(Results results, String role, Job.Validate job) {
        Evidence evidence = results.task(role).map(ValidationPolicy::inForce).orElse(null);
        if (evidence == null) {
            return results.of(role, JobResult.Validated.class, job).then(done -> new Answer.Done<>(done.evidence()));
        }
        Diagnosis objection = evidence.diagnosis();
        return objection == null ? new Answer.Done<>(evidence) : new Answer.Failed<>(objection);
    }
}
