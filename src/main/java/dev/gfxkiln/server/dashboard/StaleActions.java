package dev.gfxkiln.server.dashboard;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import jakarta.inject.Singleton;
import java.util.List;

/** Keeps an action on a page that is out of date from undoing what has been done since. */
@Singleton
class StaleActions {
    private static final int MAX_SHOWN = 3;

    private final Audit audit;
    private final PageRequest visit;

    StaleActions(Audit audit, PageRequest visit) {
        this.audit = audit;
        this.visit = visit;
    }

    /**
     * Refuses, with what has changed, if the audit log has newer acts on the subject than the page knew of.
     *
     * @param kind what the names of those acts begin with
     */
    void refuse(String kind, String subject) {
        List<AuditEntry> since = audit.history(kind, subject, visit.seen());
        if (!since.isEmpty()) {
            throw Failure.conflict("Nothing was done, because this has changed since the page was drawn: "
                    + since.stream()
                            .limit(MAX_SHOWN)
                            .map(entry -> entry.actor() + " " + Formats.act(entry) + " " + Formats.ago(entry.at())
                                    + (entry.detail() == null ? "" : " (" + entry.detail() + ")"))
                            .collect(joining("; "))
                    + ". The page now shows how it stands.");
        }
    }
}
