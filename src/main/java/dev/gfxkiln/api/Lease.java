package dev.gfxkiln.api;

import dev.gfxkiln.diagnosis.Diagnosis;
import org.jspecify.annotations.Nullable;

/**
 * The right to run one task, for as long as heartbeats renew it.
 *
 * @param id the fencing token: once the task is leased again, nothing sent under this id counts
 */
public record Lease(long id, long taskId, String buildId, int seconds, Job job) {
    /** @param device the id of the device that is free; null asks for work that needs none */
    public record Claim(@Nullable String device) {}

    /** @param logOffset how many characters were sent before {@code log}, which makes a resend harmless */
    public record Heartbeat(long logOffset, String log) {}

    /** How the job ended: with its result, with a failure, or with neither when the worker gives the task back. */
    public record Report(
            @Nullable JobResult result, @Nullable Diagnosis failure) {}
}
