package dev.gfxkiln.api.bundle;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One move in a tag's history.
 *
 * @param previous null for its first, as is {@code actor} where that was not recorded
 * @param buildId null when it was moved by hand
 * @param gaps what its protection required and did not get, when an admin forced it
 * @param undone it has been rolled back
 */
public record TagMove(
        long id,
        String version,
        @Nullable String previous,
        Instant at,
        @Nullable String actor,
        @Nullable String buildId,
        @Nullable String reason,
        List<String> gaps,
        boolean rollback,
        boolean undone) {
    /**
     * @param version a version, or another tag
     * @param force move a protected tag although the version falls short. It needs an admin and a reason
     */
    public record Request(
            String version, boolean force, @Nullable String reason) {}

    /** @param from refuse unless the tag is at this version */
    public record Rollback(
            @Nullable String from, boolean force, @Nullable String reason) {}

    public String describe() {
        return (rollback ? "rolled back" : buildId == null ? "moved" : "moved by build " + buildId)
                + (gaps.isEmpty() ? "" : ", forced past: " + String.join("; ", gaps))
                + (undone ? ", since undone" : "")
                + (reason == null ? "" : ". Reason: " + reason);
    }
}
