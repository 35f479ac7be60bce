package dev.gfxkiln.api.access;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One administrative act.
 *
 * @param detail the note or the reason that came with it
 */
public record AuditEntry(
        long id,
        Instant at,
        String actor,
        String action,
        String subject,
        @Nullable String detail) {}
