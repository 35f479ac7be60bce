package dev.gfxkiln.server.auth;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The record of administrative acts. Write an entry in the act's own transaction. */
@Singleton
public class Audit {
    private static final int MAX_DETAIL = 2000;
    private static final int MAX_HISTORY = 100;

    private final Sql sql;

    public Audit(Sql sql) {
        this.sql = sql;
    }

    /** @param action such as {@code token.create} */
    public void record(String actor, String action, String subject) {
        record(actor, action, subject, null);
    }

    /** @param detail the note or the reason that the actor gave */
    public void record(String actor, String action, String subject, @Nullable String detail) {
        requireDetail(detail);
        sql.update(
                "INSERT INTO audit (actor, action, subject, detail) VALUES (?, ?, ?, ?)",
                actor,
                action,
                subject,
                detail);
    }

    /**
     * The latest acts on one thing, newest first.
     *
     * @param kind what its actions begin with, such as {@code worker}
     */
    public List<AuditEntry> history(String kind, String subject, long after) {
        return sql.list(
                AuditEntry.class,
                "SELECT * FROM audit WHERE subject = ? AND id > ? AND starts_with(action, ?) ORDER BY id DESC LIMIT ?",
                subject,
                after,
                kind + ".",
                MAX_HISTORY);
    }

    public static void requireDetail(@Nullable String detail) {
        if (detail != null && (detail.length() > MAX_DETAIL || detail.indexOf(0) >= 0)) {
            throw Failure.badInput("A note or a reason has at most " + MAX_DETAIL + " characters, and no NUL.");
        }
    }

    /** The id of the latest entry. */
    public long latest() {
        return sql.number("SELECT max(id) FROM audit");
    }

    public Page<AuditEntry> list(Paging paging) {
        List<AuditEntry> entries = sql.list(
                AuditEntry.class,
                "SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?",
                paging.before(),
                paging.fetch());
        return paging.page(entries, AuditEntry::id, entry -> entry);
    }
}
