package dev.gfxkiln.server.lifecycle;

import dev.gfxkiln.api.storage.Collected;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.ManifestMirror;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.settings.ServerSettings;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.storage.ObjectStore;
import dev.gfxkiln.server.storage.Uploads;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Removes, in this order, versions past retention, tasks that nobody uses, and blobs that nothing retains. Each removal
 * locks what it removes and then looks again, so it loses every race with a build that needs it.
 */
@Singleton
public class Collector {
    /** A protected tag also keeps the version that a rollback would go to. */
    private static final String EXPIRED_VERSION = """
        NOT pinned AND used < now() - ? * interval '1 day'
        AND NOT EXISTS (SELECT 1 FROM tag WHERE tag.name = model_version.name AND tag.version = model_version.version)
        AND NOT EXISTS (
              SELECT 1 FROM tag JOIN tag_protection rule ON rule.tag = tag.tag AND rule.name IN (tag.name, '*')
              WHERE tag.name = model_version.name AND model_version.version = (
                SELECT previous FROM tag_move WHERE name = tag.name AND tag = tag.tag AND NOT rollback AND NOT undone ORDER BY id DESC LIMIT 1))
            AND NOT EXISTS (
            SELECT 1 FROM build WHERE build.name = model_version.name AND build.version = model_version.version AND state = 'RUNNING')\
        """;

    /** A rejection is kept for good, so that waiting does not launder it. */
    private static final String IDLE_TASK = """
        state IN ('DONE', 'FAILED', 'CANCELLED') AND finished_at < now() - ? * interval '1 day'
        AND NOT (state = 'DONE' AND diagnosis IS NOT NULL)
            AND NOT EXISTS (SELECT 1 FROM task_wait WHERE task_id = task.id)\
        """;

    /** The day's grace covers a blob between its upload and the request that names it. */
    private static final String LOOSE_BLOB =
            "used < now() - interval '1 day' AND NOT EXISTS (SELECT 1 FROM blob_reference WHERE blob_reference.sha256"
                    + " = blob.sha256)";

    private static final int BATCH = 500;

    private final Sql sql;
    private final Models models;
    private final Waits waits;
    private final ManifestMirror mirror;
    private final ObjectStore store;
    private final Uploads uploads;
    private final Optional<Integer> retentionDays;

    Collector(
            Sql sql,
            Models models,
            Waits waits,
            ManifestMirror mirror,
            ObjectStore store,
            Uploads uploads,
            ServerSettings settings) {
        this.sql = sql;
        this.models = models;
        this.waits = waits;
        this.mirror = mirror;
        this.store = store;
        this.uploads = uploads;
        this.retentionDays = settings.retentionDays();
    }

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start("collector", Duration.ofHours(1), () -> {
            collect(null, false);
            return false;
        });
    }

    private record Version(String name, String version) {}

    /** @param days in place of the configured retention; with neither, versions and tasks are kept for good */
    Collected collect(@Nullable Integer days, boolean dryRun) {
        Optional<Integer> retention = Optional.ofNullable(days).or(() -> retentionDays);
        List<String> versions = new ArrayList<>();
        long removedTasks = 0;
        if (retention.isPresent()) {
            int age = retention.get();
            for (Version version : sql.list(
                    Version.class,
                    "SELECT name, version FROM model_version WHERE " + EXPIRED_VERSION + " ORDER BY used",
                    age)) {
                if (dryRun || sql.transaction(() -> remove(version, age))) {
                    versions.add(version.name() + ":" + version.version());
                }
            }
            if (!dryRun) {
                // They would keep their tasks, and so a model's weights, for good.
                sql.update(
                        "DELETE FROM search WHERE target_id IS NULL AND state NOT IN ('QUEUED', 'RUNNING')"
                                + " AND created < now() - ? * interval '1 day' - interval '1 day'",
                        age);
                sql.update(
                        "DELETE FROM comparison WHERE state <> 'RUNNING' AND created < now() - ? * interval '1 day' - interval '1 day'",
                        age);
            }
            removedTasks = dryRun ? sql.number("SELECT count(*) FROM task WHERE " + IDLE_TASK, age) : removeTasks(age);
        }
        long blobs = 0;
        long bytes = 0;
        for (List<Blob> loose = looseAfter("");
                !loose.isEmpty();
                loose = looseAfter(loose.get(loose.size() - 1).sha256())) {
            for (Blob blob : loose) {
                if (dryRun || sql.transaction(() -> remove(blob))) {
                    blobs++;
                    bytes += blob.size();
                }
            }
        }
        if (!dryRun) {
            uploads.collectAbandoned();
        }
        return new Collected(dryRun, versions, removedTasks, blobs, bytes);
    }

    private List<Blob> looseAfter(String sha256) {
        return sql.list(
                Blob.class,
                "SELECT 'loose' AS name, * FROM blob WHERE sha256 > ? AND " + LOOSE_BLOB + " ORDER BY sha256 LIMIT ?",
                sha256,
                BATCH);
    }

    private boolean remove(Version expired, int days) {
        String name = expired.name();
        String version = expired.version();
        models.lock(name);
        if (!sql.exists(
                "SELECT 1 FROM model_version WHERE name = ? AND version = ? AND " + EXPIRED_VERSION,
                name,
                version,
                days)) {
            return false;
        }
        BundleEntity.<BundleEntity>list("name = ?1 and version = ?2", name, version)
                .forEach(mirror::remove);
        List<Long> awaited = sql.list(Long.class, """
                SELECT task_id FROM build JOIN target ON target.build_id = build.id LEFT JOIN search ON target_id = target.id
                JOIN task_wait ON waiter IN (target.id, search.id) WHERE name = ? AND version = ? AND interest = 'WANTED'\
                """, name, version);
        for (String table : List.of("build", "bundle", "model_version")) {
            sql.update("DELETE FROM " + table + " WHERE name = ? AND version = ?", name, version);
        }
        sql.update(
                "DELETE FROM model WHERE name = ? AND NOT EXISTS (SELECT 1 FROM model_version WHERE name = model.name)",
                name);
        waits.cancelUnwanted(awaited);
        return true;
    }

    private long removeTasks(int days) {
        long removed = 0;
        int batch;
        do {
            batch = sql.transaction(() -> {
                List<String> locked = sql.strings(
                        "SELECT id FROM task WHERE " + IDLE_TASK + " LIMIT ? FOR UPDATE SKIP LOCKED", days, BATCH);
                return sql.update("DELETE FROM task WHERE id = ANY (?::bigint[]) AND " + IDLE_TASK, locked, days);
            });
            removed += batch;
        } while (batch > 0);
        return removed;
    }

    /** The object goes while the row is locked. A crash between the two leaves a row without bytes, which counts as missing. */
    private boolean remove(Blob blob) {
        sql.update("SELECT 1 FROM blob WHERE sha256 = ? FOR UPDATE", blob.sha256());
        boolean loose = sql.update("DELETE FROM blob WHERE sha256 = ? AND " + LOOSE_BLOB, blob.sha256()) > 0;
        if (loose) {
            store.delete(Blobs.key(blob.sha256()));
        }
        return loose;
    }
}
