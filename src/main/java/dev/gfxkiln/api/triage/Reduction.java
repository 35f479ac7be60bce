package dev.gfxkiln.api.triage;

import org.jspecify.annotations.Nullable;

/**
 * How the cutting down of a target's failure stands.
 *
 * @param smaller the reproducer now holds less than the whole model
 * @param waitingFor a worker or a device that it needs, of which none is online
 */
public record Reduction(
        boolean ended,
        boolean smaller,
        String summary,
        @Nullable String waitingFor) {}
