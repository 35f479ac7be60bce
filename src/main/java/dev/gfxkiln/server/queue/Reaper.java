package dev.gfxkiln.server.queue;

import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.time.Duration;
import java.util.List;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** Takes back the tasks of workers that went silent, and fails those that nobody takes. */
@Singleton
public class Reaper {
    private final Sql sql;
    private final Outcomes outcomes;
    private final Duration queueLimit;

    Reaper(
            Sql sql,
            Outcomes outcomes,
            @ConfigProperty(name = "gfxkiln.queue-timeout-minutes", defaultValue = "1440") long queueMinutes) {
        this.sql = sql;
        this.outcomes = outcomes;
        this.queueLimit = Duration.ofMinutes(queueMinutes);
    }

    @Transactional
    public void step() {
        overdue("state = 'RUNNING' AND lease_expires", Duration.ZERO).forEach(outcomes::leaseLost);
        // A validation may wait for its device for months.
        overdue("state = 'QUEUED' AND kind <> 'VALIDATE' AND queued_at", queueLimit)
                .forEach(task -> outcomes.waitedTooLong(task, queueLimit));
    }

    private List<Task> overdue(String time, Duration age) {
        return sql.list(
                "SELECT " + Task.COLUMNS + " FROM task WHERE " + time
                        + " < now() - ? * interval '1 second' LIMIT 200 FOR NO KEY UPDATE SKIP LOCKED",
                Task::read,
                age.toSeconds());
    }
}
