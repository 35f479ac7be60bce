package dev.gfxkiln.server.fleet;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.settings.ServerSettings;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes stock of the workers that are online. */
@Singleton
public class OnlineWorkers {
    private final Sql sql;
    private final List<Chip> pools;

    OnlineWorkers(Sql sql, ServerSettings settings) {
        this.sql = sql;
        this.pools = settings.pools().orElse(List.of()).stream()
                .map(ChipCatalog.standard()::parse)
                .toList();
    }

    public Capacity take() {
        // One statement, or a worker could be seen neither discovering nor with its devices.
        record Row(
                String name,
                boolean draining,
                @Nullable String drainedBy,
                @Nullable String drainReason,
                List<String> capabilities,
                long memoryBytes,
                boolean discovering,
                @Nullable String key,
                @Nullable Device description,
                boolean trusted,
                @Nullable String quarantine) {}
        List<Row> rows = sql.list(Row.class, """
            SELECT name, draining, drained_by, drain_reason, capabilities, memory_bytes, discovering, key, description, trusted, quarantine
            FROM worker LEFT JOIN device ON device.worker = worker.name AND present WHERE online ORDER BY name\
            """);
        Map<String, Long> memory = new HashMap<>();
        List<WorkerStatus.Slot> devices = new ArrayList<>();
        List<Capacity.Drained> drained = new ArrayList<>();
        for (Row row : rows) {
            if (row.draining()) {
                drained.add(new Capacity.Drained(
                        row.name(),
                        WorkerStatus.drained(row.drainedBy(), row.drainReason()),
                        row.capabilities(),
                        Stream.ofNullable(row.description()).toList()));
                continue;
            }
            row.capabilities().forEach(capability -> memory.merge(capability, row.memoryBytes(), Math::max));
            if (row.key() != null && row.description() != null) {
                devices.add(new WorkerStatus.Slot(
                        row.key(), row.description(), row.trusted(), row.quarantine(), null, null));
            }
        }
        return new Capacity(
                memory, rows.stream().anyMatch(row -> row.discovering() && !row.draining()), devices, pools, drained);
    }
}
