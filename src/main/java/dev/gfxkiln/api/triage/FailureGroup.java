package dev.gfxkiln.api.triage;

import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Word;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The failures that share a signature. Its figures are of all time, whatever a listing was filtered by.
 *
 * @param diagnosis the latest failure's
 * @param returns how often it came back after it was marked fixed
 * @param noteBy who wrote its latest note
 * @param changedBy who last set its state
 * @param models the most affected, at most {@link #MAX_NAMES} of them, as with chips, toolchains and workers
 * @param latest null when the builds of all its failures have been collected
 */
public record FailureGroup(
        String signature,
        State state,
        Diagnosis diagnosis,
        long count,
        Instant firstSeen,
        Instant lastSeen,
        int returns,
        @Nullable String note,
        @Nullable String noteBy,
        @Nullable String changedBy,
        @Nullable Instant changedAt,
        List<Reach> models,
        List<Reach> chips,
        List<Reach> toolchains,
        List<Reach> workers,
        @Nullable Occurrence latest) {
    public static final int MAX_NAMES = 20;

    public enum State implements Word {
        OPEN,
        /** Somebody knows of it. It stays so when it happens again. */
        ACKNOWLEDGED,
        /** It opens again when it returns. */
        FIXED
    }

    /** How many of a group's failures one model, chip, toolchain or worker had. */
    public record Reach(String name, long count) {}

    /** One failure of one target. */
    public record Occurrence(
            long id,
            Instant at,
            String buildId,
            long targetId,
            String model,
            String module,
            String chip,
            String toolchain,
            @Nullable String worker) {}

    /** Either may be null, which keeps what the group has. */
    public record Change(@Nullable State state, @Nullable String note) {}
}
