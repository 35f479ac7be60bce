package dev.gfxkiln.api.access;

import org.jspecify.annotations.Nullable;

import java.time.Instant;

/**
 * One administrative act.
 *
 * @param detail the note or the reason that came with it
 */
public record AuditEntry(long id, Instant at, String actor, String action, String subject, @Nullable String detail) {}
