package dev.gfxkiln.api.work;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.gfxkiln.api.check.CheckPlan;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Texts;
import java.util.List;
import java.util.Map;

/** What a finished {@link Job} gives. Its blobs have been uploaded. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(value = ExportJob.Exported.class, name = "export"),
    @JsonSubTypes.Type(value = ReduceJob.Reduced.class, name = "reduce"),
    @JsonSubTypes.Type(value = CutJob.Cut.class, name = "cut"),
    @JsonSubTypes.Type(value = KernelsJob.Found.class, name = "kernels"),
    @JsonSubTypes.Type(value = SpecJob.Written.class, name = "spec"),
    @JsonSubTypes.Type(value = TimeJob.Timed.class, name = "time"),
    @JsonSubTypes.Type(value = JobResult.Imported.class, name = "import"),
    @JsonSubTypes.Type(value = JobResult.Compiled.class, name = "compile"),
    @JsonSubTypes.Type(value = JobResult.Referenced.class, name = "reference"),
    @JsonSubTypes.Type(value = JobResult.Validated.class, name = "validate"),
    @JsonSubTypes.Type(value = JobResult.Probed.class, name = "probe")
})
public interface JobResult {
    /** The most memory that the job used, which others of its family are then given; 0 when it is not known. */
    default long peakMemoryBytes() {
        return 0;
    }

    /** The job hung or faulted its device, which must be tested before it gets another. */
    default boolean crashedDevice() {
        return false;
    }

    record Imported(Blob mlir, Map<String, List<Blob>> weights, List<String> warnings) implements JobResult {}

    /**
     * @param specMatches for each tuning spec and transform library, how many dispatches it configured
     * @param peakMemoryBytes the compiler's, or 0 when it could not be measured
     */
    record Compiled(
            Blob vmfb, Map<String, Integer> specMatches, List<String> warnings, boolean sandboxed, long peakMemoryBytes)
            implements JobResult {}

    /** @param notes why a function got no guessed check */
    record Referenced(List<PlannedCheck> checks, List<String> notes) implements JobResult {
        /** The checks as they stand; {@code why} says why the others have no reference, and why nothing is guessed. */
        public static Referenced asWritten(CheckPlan plan, String why) {
            return new Referenced(
                    plan.checks().stream()
                            .map(check -> PlannedCheck.asWritten(check, plan.arithmetic(), why))
                            .toList(),
                    plan.checks().isEmpty() ? List.of(Texts.sentence("Nothing was compared: " + why)) : List.of());
        }
    }

    record Validated(Evidence evidence) implements JobResult {
        @Override
        public boolean crashedDevice() {
            return evidence.verdict() == Evidence.Verdict.CRASHED;
        }
    }

    record Probed() implements JobResult {}
}
