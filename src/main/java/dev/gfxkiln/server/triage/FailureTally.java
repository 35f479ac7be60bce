package dev.gfxkiln.server.triage;

import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.state.TargetFailed;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;

/** Records each failed target, and counts the records into their groups. */
@Singleton
public class FailureTally {
    static final String TOPIC = "failures";
    private static final int BATCH = 5000;

    /** One statement, so that a failure is counted in every table or in none. */
    private static final String COUNT = """
        WITH batch AS (
            UPDATE failure SET counted = true
            WHERE id = ANY (ARRAY(SELECT id FROM failure WHERE NOT counted ORDER BY id LIMIT ?))
            RETURNING *),
        groups AS (
            INSERT INTO failure_group AS old (signature, owner, diagnosis, count, first_seen, last_seen, last_failure)
            SELECT sums.signature, newest.owner, newest.diagnosis, sums.count, sums.first_seen, sums.last_seen, sums.id
            FROM (SELECT signature, count(*), min(at) AS first_seen, max(at) AS last_seen, max(id) AS id
                  FROM batch GROUP BY signature) sums
            JOIN batch newest USING (id)
            ON CONFLICT (signature) DO UPDATE SET
                owner = excluded.owner,
                diagnosis = excluded.diagnosis,
                count = old.count + excluded.count,
                last_seen = greatest(old.last_seen, excluded.last_seen),
                last_failure = greatest(old.last_failure, excluded.last_failure),
                returns = old.returns + (old.state = 'FIXED' AND excluded.last_seen > old.changed_at)::int,
                state = CASE WHEN old.state = 'FIXED' AND excluded.last_seen > old.changed_at THEN 'OPEN' ELSE old.state END),
        reopened AS (
              INSERT INTO audit (actor, action, subject, detail)
              SELECT 'gfxkiln', 'failure.open', signature, 'It came back.' FROM failure_group old
              WHERE state = 'FIXED' AND EXISTS (SELECT FROM batch WHERE signature = old.signature AND at > old.changed_at)),
            places AS (
            INSERT INTO failure_place AS old
            SELECT signature, chip, toolchain, min(at), max(at) FROM batch GROUP BY signature, chip, toolchain
            ON CONFLICT (signature, chip, toolchain) DO UPDATE SET last_seen = greatest(old.last_seen, excluded.last_seen)),
        reach AS (
            INSERT INTO failure_reach AS old
            SELECT signature, kind, name, count(*)
            FROM batch, LATERAL (VALUES ('model', model), ('chip', chip), ('toolchain', toolchain), ('worker', worker)) names (kind, name)
            WHERE name IS NOT NULL GROUP BY signature, kind, name
            ON CONFLICT (signature, kind, name) DO UPDATE SET count = old.count + excluded.count)
        SELECT count(*) FROM batch\
        """;

    private final Sql sql;
    private final Notifications notifications;

    FailureTally(Sql sql, Notifications notifications) {
        this.sql = sql;
        this.notifications = notifications;
    }

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(TOPIC, Duration.ofSeconds(30), this::count);
    }

    void record(@Observes TargetFailed failed) {
        Diagnosis diagnosis = failed.diagnosis();
        sql.update(
                "INSERT INTO failure (signature, target_id, build_id, model, module, chip, toolchain, worker, owner,"
                        + " diagnosis) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                // A worker sends the signature, and it becomes a key and a part of URLs.
                FailureGroups.isSignature(diagnosis.signature())
                        ? diagnosis.signature()
                        : Sha256.of(diagnosis.signature()).substring(0, 16),
                failed.targetId(),
                failed.buildId(),
                failed.model(),
                failed.module(),
                failed.chip(),
                failed.toolchain(),
                failed.worker(),
                diagnosis.owner(),
                diagnosis);
        notifications.publish(TOPIC);
    }

    /** Counts one batch, and says whether more may wait. */
    boolean count() {
        return sql.exists("SELECT FROM failure WHERE NOT counted")
                && sql.transaction(() -> {
                    sql.lock(TOPIC);
                    return sql.number(COUNT, BATCH) == BATCH;
                });
    }
}
