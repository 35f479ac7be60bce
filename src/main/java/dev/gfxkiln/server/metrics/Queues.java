package dev.gfxkiln.server.metrics;

import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import jakarta.inject.Singleton;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How each queue stands, read from the tallies and from one index entry each. */
@Singleton
public class Queues {
    private final Sql sql;
    private final OnlineWorkers workers;

    Queues(Sql sql, OnlineWorkers workers) {
        this.sql = sql;
        this.workers = workers;
    }

    /**
     * @param name compile, import, or a chip
     * @param held the targets that are compiled for this chip and not yet validated
     * @param oldestMillis how long its oldest task has waited
     * @param lacking what it needs and nothing online or in a pool provides; null when it is served
     */
    public record Queue(
            String name,
            boolean chip,
            long waiting,
            long running,
            long held,
            long oldestMillis,
            @Nullable String lacking) {}

    public List<Queue> all(List<Tallies.Total> totals) {
        Capacity capacity = workers.take();
        record Known(String name, boolean onDevice, long oldestMillis) {}
        return sql.list(Known.class, """
            SELECT name, on_device, (SELECT greatest(0, extract(epoch FROM now() - min(queued_at)) * 1000)::bigint
                FROM task WHERE state = 'QUEUED' AND queue = known.name) AS oldest_millis
            FROM (SELECT * FROM queue UNION SELECT labels[1], true FROM tally WHERE measure = 'HELD' UNION SELECT ?, false) known
            ORDER BY name\
            """, Capability.COMPILE.name()).stream()
                .map(queue -> new Queue(
                        queue.name(),
                        queue.onDevice(),
                        level(totals, Measure.TASKS, queue.name(), "queued"),
                        level(totals, Measure.TASKS, queue.name(), "running"),
                        level(totals, Measure.HELD, queue.name()),
                        queue.oldestMillis(),
                        queue.onDevice()
                                ? lackingDevice(capacity, queue.name())
                                : capacity.lacking(queue.name()).orElse(null)))
                .toList();
    }

    private static long level(List<Tallies.Total> totals, Measure measure, String... labels) {
        List<String> wanted = List.of(labels);
        return totals.stream()
                .filter(total -> total.measure() == measure && total.labels().equals(wanted))
                .mapToLong(total -> Math.round(total.sum()))
                .sum();
    }

    private static @Nullable String lackingDevice(Capacity capacity, String queue) {
        // An emulator takes tasks, but releases no target.
        Capacity deciding = new Capacity(
                capacity.memory(),
                capacity.discovering(),
                capacity.devices().stream()
                        .filter(slot -> slot.device().kind().decides())
                        .toList(),
                capacity.pools(),
                capacity.drained());
        try {
            Capacity.Outlook outlook = deciding.forValidation(queue, null);
            return outlook.prospect() == Capacity.Prospect.NONE ? outlook.reason() : null;
        } catch (Failure unknownChip) {
            return "the chip " + queue + " to return to the catalogue";
        }
    }
}
