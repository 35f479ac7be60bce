package dev.gfxkiln.api.bundle;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.check.TuningEvidence;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What has been proved of a bundle so far. It is the predicate of the signed validation statement. */
public record BundleProof(TargetState state, Level level, List<Entry> modules) {
    /** @param checks what {@code gfxkiln verify} runs; their files are fetched to {@code checks/<sha256>.<extension>} */
    public record Entry(
            String name,
            Level level,
            List<PlannedCheck> checks,
            List<String> skipFunctions,
            List<Evidence> evidence,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            TuningEvidence tuning) {}
}
