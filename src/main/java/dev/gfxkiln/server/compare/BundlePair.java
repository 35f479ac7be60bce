package dev.gfxkiln.server.compare;

import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An old and a new bundle of a comparison, as they are stored.
 *
 * @param oldBundle null for a chip that only the new side has
 * @param newBundle null for one that it lacks, and in an upgrade until the trial has been submitted
 * @param publishedId the build that published an upgrade's new bundle
 */
record BundlePair(
        long id,
        long comparisonId,
        String name,
        String version,
        String variant,
        String chip,
        @Nullable Long oldBundle,
        @Nullable Long newBundle,
        State state,
        int round,
        @Nullable String trialId,
        @Nullable Long raceId,
        List<TargetChange> changes,
        @Nullable String publishedId) {
    enum State {
        PLANNED,
        BUILDING,
        TIMING,
        DONE
    }

    /** A target that only one side has, or that could not be compared at all. */
    TargetChange change(
            String module,
            ChangeRules.Sorted sorted,
            @Nullable Diagnosis failure,
            TargetChange.@Nullable Side before,
            TargetChange.@Nullable Side after) {
        return new TargetChange(
                name,
                version,
                variant,
                module,
                chip,
                sorted.change(),
                sorted.detail(),
                sorted.passed(),
                failure,
                null,
                null,
                List.of(),
                List.of(),
                before,
                after);
    }
}
