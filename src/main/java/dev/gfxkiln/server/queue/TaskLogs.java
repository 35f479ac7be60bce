package dev.gfxkiln.server.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.Lease;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** What workers print while they run tasks. A task's log only grows, and each try adds a bounded amount. */
@Singleton
public class TaskLogs {
    /** Workers keep below this themselves. */
    private static final int MAX_CHARACTERS_PER_TRY = 2 << 20;

    private final Sql sql;

    TaskLogs(Sql sql) {
        this.sql = sql;
    }

    /** Adds what is new in a heartbeat. The caller holds the lease's task locked. */
    public void append(long taskId, long lease, Lease.Heartbeat heartbeat) {
        long stored = sql.number("SELECT log_characters FROM attempt WHERE id = ?", lease);
        String log = heartbeat.log();
        int known = (int) Math.min(log.length(), Math.max(0, stored - Math.max(0, heartbeat.logOffset())));
        String fresh = log.substring(known, (int) Math.min(log.length(), known + MAX_CHARACTERS_PER_TRY - stored));
        if (!fresh.isEmpty()) {
            sql.update("INSERT INTO task_log (task_id, bytes) VALUES (?, ?)", taskId, fresh.getBytes(UTF_8));
            sql.update("UPDATE attempt SET log_characters = log_characters + ? WHERE id = ?", fresh.length(), lease);
        }
    }

    public long size(List<Long> taskIds) {
        return sql.number("SELECT sum(length(bytes)) FROM task_log WHERE task_id = ANY (?::bigint[])", taskIds);
    }

    /** Writes these tasks' logs, one after another, from a byte offset on. */
    public void copy(List<Long> taskIds, long offset, OutputStream out) throws IOException {
        record Chunk(long id, int length) {}
        long skip = offset;
        for (long taskId : taskIds) {
            for (Chunk chunk : sql.list(
                    "SELECT id, length(bytes) FROM task_log WHERE task_id = ? ORDER BY id",
                    row -> new Chunk(row.getLong(1), row.getInt(2)),
                    taskId)) {
                if (skip < chunk.length()) {
                    for (byte[] bytes :
                            sql.list("SELECT bytes FROM task_log WHERE id = ?", row -> row.getBytes(1), chunk.id())) {
                        out.write(bytes, (int) skip, bytes.length - (int) skip);
                    }
                }
                skip = Math.max(0, skip - chunk.length());
            }
        }
    }
}
