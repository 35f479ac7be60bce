package dev.gfxkiln.api.distribution;

import dev.gfxkiln.api.Level;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tag that the service keeps in step with a registry.
 *
 * @param behindSince when the registry's copy began to lack something; null while it is in step
 * @param failures how many tries in a row have failed, and {@code problem} why the last did
 * @param due when it is tried next, at the earliest
 */
public record Mirror(
        long id,
        String name,
        String tag,
        String destination,
        List<String> chips,
        Level accept,
        long lifetimeSeconds,
        @Nullable Instant syncedAt,
        @Nullable Instant behindSince,
        boolean running,
        int failures,
        @Nullable String problem,
        Instant due) {
    public record Request(
            String name, String tag, String destination, List<String> chips, Level accept, long lifetimeSeconds) {}

    public String standing() {
        return failures > 0 ? "failing" : running ? "running" : behindSince == null ? "in-step" : "behind";
    }
}
