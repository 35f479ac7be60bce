package dev.gfxkiln.server.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Step;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jdbi.v3.core.mapper.Nested;
import org.jspecify.annotations.Nullable;

/** The stored searches. The reconciler moves them on. Every method that writes must be called in a transaction. */
@Singleton
public class Searches {
    /** A task that began before the search, or ended before it, counts only from the search's start. */
    private static final String WORK = """
        SELECT count(*) FILTER (WHERE task.state <> 'QUEUED') > 0 AS begun,
            count(*) FILTER (WHERE task.state = 'RUNNING') > 0 AS running,
            coalesce(sum(greatest(0, extract(epoch FROM
                CASE task.state WHEN 'RUNNING' THEN now() ELSE finished_at END - greatest(started_at, search.created))))
                FILTER (WHERE task.state IN ('RUNNING', 'DONE', 'FAILED') AND started_at IS NOT NULL) * 1000, 0)::bigint AS millis
        FROM search JOIN task_wait ON waiter = search.id JOIN task ON task.id = task_id WHERE search.id = ?\
        """;

    private final Sql sql;
    private final Waits waits;
    private final Tasks tasks;

    Searches(Sql sql, Waits waits, Tasks tasks) {
        this.tasks = tasks;
        this.sql = sql;
        this.waits = waits;
    }

    /** @param result the JSON of the value that it ended with */
    public record Row(
            long id,
            Search request,
            @Nested Requester requester,
            TaskState state,
            @Nullable String result,
            @Nullable Diagnosis diagnosis) {}

    private record Work(boolean begun, boolean running, long millis) {}

    /** @param targetId the target that it is about, and is deleted with; null for none */
    public long start(Search search, @Nullable Long targetId, Requester requester) {
        long id = sql.number(
                """
                INSERT INTO search (target_id, kind, request, token, build_id, priority, force, state)
                VALUES (?::bigint, ?, ?, ?, ?, ?, ?, 'QUEUED') RETURNING id\
                """,
                targetId,
                search.kind(),
                search,
                requester.token(),
                requester.buildId(),
                requester.priority(),
                requester.force());
        wake(id);
        return id;
    }

    /** Its tasks are let go at the reconciler's next look. */
    public void cancel(long id) {
        sql.update("UPDATE search SET state = 'CANCELLED' WHERE id = ? AND state IN ('QUEUED', 'RUNNING')", id);
        wake(id);
    }

    /** Gives a search that has not ended more to go on. Its results so far stay. */
    public void amend(long id, Search search) {
        sql.update("UPDATE search SET request = ? WHERE id = ?", search, id);
        wake(id);
    }

    /** The search's tasks as they stand, for looking at it without moving it on. */
    public Map<String, Task> tasks(long id) {
        List<Waits.Wait> all = waits.of(List.of(id));
        Map<Long, Task> byId = tasks.get(all.stream().map(Waits.Wait::taskId).toList());
        return all.stream()
                .collect(Collectors.toMap(Waits.Wait::role, wait -> requireNonNull(byId.get(wait.taskId()))));
    }

    /** For how long at least one of its tasks has run. */
    public Duration busy(long id) {
        return Duration.ofMillis(sql.number("""
            SELECT (extract(epoch FROM sum(greatest(interval '0', ended - greatest(began, covered)))) * 1000)::bigint FROM (
                SELECT began, ended, max(ended) OVER (ORDER BY began ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered FROM (
                    SELECT greatest(started_at, search.created) AS began, CASE task.state WHEN 'RUNNING' THEN now() ELSE finished_at END AS ended
                    FROM search JOIN task_wait ON waiter = search.id JOIN task ON task.id = task_id
                    WHERE search.id = ? AND task.state IN ('RUNNING', 'DONE', 'FAILED') AND started_at IS NOT NULL) AS runs) AS ordered\
            """, id));
    }

    public Optional<Row> latest(long targetId, String kind) {
        return sql.first(
                Row.class,
                "SELECT * FROM search WHERE target_id = ? AND kind = ? ORDER BY id DESC LIMIT 1",
                targetId,
                kind);
    }

    public Optional<Row> find(long id, String kind) {
        return sql.first(Row.class, "SELECT * FROM search WHERE id = ? AND kind = ?", id, kind);
    }

    public Optional<Row> lock(long id) {
        return sql.first(Row.class, "SELECT * FROM search WHERE id = ? FOR NO KEY UPDATE", id);
    }

    /** It only grows. */
    public byte[] log(long id) {
        return sql.first(byte[].class, "SELECT log FROM search WHERE id = ?", id)
                .orElseThrow();
    }

    /**
     * Takes a locked search as far as its results allow, and returns whether it goes on.
     *
     * @param follow gives a step's answer once its jobs have been asked for
     */
    public boolean advance(Row search, Function<Step<Object>, Answer<Object>> follow) {
        if (!search.state().pending()) {
            return false;
        }
        Duration worked = Duration.ofMillis(work(search).millis());
        StringBuilder story = new StringBuilder();
        Answer<?> answer = follow.apply(results -> {
            story.setLength(0);
            return search.request()
                    .next(results, worked, line -> story.append(line).append('\n'))
                    .then(Answer.Done<Object>::new);
        });
        Work work = work(search);
        TaskState waiting = work.begun() ? TaskState.RUNNING : search.state();
        TaskState state = answer instanceof Answer.Wait
                ? waiting
                : answer instanceof Answer.Done ? TaskState.DONE : TaskState.FAILED;
        sql.update(
                "UPDATE search SET state = ?, result = ?, diagnosis = ?, log = log || substring(? FROM length(log) + 1) WHERE id = ?",
                state,
                answer instanceof Answer.Done<?> done ? Json.write(done.value()) : null,
                answer instanceof Answer.Failed<?> failed ? failed.diagnosis() : null,
                story.toString().getBytes(UTF_8),
                search.id());
        if (state.pending() && work.running()) {
            // Time passes with no task changing, and may use up its budget.
            sql.update("INSERT INTO wakeup (waiter, due) VALUES (?, now() + interval '2 seconds')", search.id());
        }
        return state.pending();
    }

    private Work work(Row search) {
        return sql.first(Work.class, WORK, search.id()).orElseThrow();
    }

    private void wake(long id) {
        waits.wake("VALUES (?)", id);
    }
}
