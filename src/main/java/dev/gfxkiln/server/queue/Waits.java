package dev.gfxkiln.server.queue;

import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Who waits for which task. A waiter is a number that means nothing here, and a role is its own name for one of its
 * tasks. Every method that writes must be called in a transaction.
 */
@Singleton
public class Waits {
    /** The notification that follows each new row of {@code wakeup}. */
    public static final String WAKEUP_TOPIC = "wakeups";

    /** How the role of a task begins that may come to nothing. Its log is no part of its waiter's. */
    public static final String TRIAL = "trial:";

    private final Sql sql;
    private final Notifications notifications;

    Waits(Sql sql, Notifications notifications) {
        this.sql = sql;
        this.notifications = notifications;
    }

    public enum Interest {
        /** The task is kept going for this waiter, which is woken by its changes. */
        WANTED,
        /** The waiter is woken by its changes, but only others keep it going. */
        WATCHED,
        /** The waiter has done with it, and still shows its log. */
        PAST
    }

    public record Wait(long waiter, String role, long taskId, Interest interest) {}

    /** In the order in which they began. */
    public List<Wait> of(Collection<Long> waiters) {
        return sql.list(Wait.class, "SELECT * FROM task_wait WHERE waiter = ANY (?::bigint[]) ORDER BY id", waiters);
    }

    public Optional<Long> taskId(long waiter, String role) {
        return sql.first(Long.class, "SELECT task_id FROM task_wait WHERE waiter = ? AND role = ?", waiter, role);
    }

    /** The tasks whose logs make up the waiter's log. */
    public List<Long> taskIds(long waiter) {
        return of(List.of(waiter)).stream()
                .filter(wait -> !wait.role().startsWith(TRIAL))
                .map(Wait::taskId)
                .toList();
    }

    public void put(Wait wait) {
        sql.update("""
                INSERT INTO task_wait (waiter, role, task_id, interest) VALUES (?, ?, ?, ?)
                ON CONFLICT (waiter, role) DO UPDATE SET task_id = excluded.task_id, interest = excluded.interest\
                """, wait.waiter(), wait.role(), wait.taskId(), wait.interest());
    }

    /** The waiter's steps will ask for these roles anew. */
    public void forget(long waiter, Collection<String> roles) {
        sql.update("DELETE FROM task_wait WHERE waiter = ? AND role = ANY (?)", waiter, roles);
    }

    /** Frees a role for another task. Its present one keeps its place in the waiter's log. */
    public void retire(long waiter, String role) {
        sql.update(
                "UPDATE task_wait SET role = role || ':' || id, interest = 'PAST' WHERE waiter = ? AND role = ?",
                waiter,
                role);
    }

    /** The waiter's steps will ask for their trials anew. */
    public void forgetTrials(long waiter) {
        sql.update(
                "DELETE FROM task_wait WHERE waiter = ? AND starts_with(role, ?) AND interest = 'PAST'", waiter, TRIAL);
    }

    /** Cancels those of these tasks that nobody wants. A worker learns of it at its next heartbeat. */
    public void cancelUnwanted(Collection<Long> taskIds) {
        for (long id : new TreeSet<>(taskIds)) {
            // Locked in a statement of its own, so that the next one sees a wait that was being committed.
            sql.update("SELECT 1 FROM task WHERE id = ? AND state IN ('QUEUED', 'RUNNING') FOR NO KEY UPDATE", id);
            long cancelled = sql.number("""
                WITH cancelled AS (
                    UPDATE task SET state = 'CANCELLED', finished_at = now()
                    WHERE id = ? AND state IN ('QUEUED', 'RUNNING')
                        AND NOT EXISTS (SELECT 1 FROM task_wait WHERE task_id = task.id AND interest = 'WANTED')
                    RETURNING lease),
                ended AS (UPDATE attempt SET ended = now(), outcome = 'cancelled' WHERE id IN (SELECT lease FROM cancelled))
                SELECT count(*) FROM cancelled\
                """, id);
            if (cancelled > 0) {
                // One that watches may be about to want it again.
                wakeWaitersOf(id);
            }
        }
    }

    public void wakeWaitersOf(long taskId) {
        wake("SELECT waiter FROM task_wait WHERE task_id = ? AND interest <> 'PAST'", taskId);
    }

    /** Asks for the waiters that a query gives to be looked at again. Call it in the transaction that gives the reason. */
    public void wake(String query, Object parameter) {
        if (sql.update("INSERT INTO wakeup (waiter) " + query, parameter) > 0) {
            notifications.publish(WAKEUP_TOPIC);
        }
    }
}
