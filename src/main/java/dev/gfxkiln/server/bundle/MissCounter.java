package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts the fetches that found nothing. They are gathered in memory, so that a miss costs no write of its own. */
@Singleton
class MissCounter {
    /** Any reader can cause a miss, so only this many different ones are kept, the most recent. */
    private static final int MAX_KEPT = 10_000;

    private static final int MAX_PENDING = 1000;

    private final Sql sql;

    MissCounter(Sql sql) {
        this.sql = sql;
    }

    private final Map<Key, Long> pending = new ConcurrentHashMap<>();

    private record Key(String name, String version, String variant, String chip, String runtime, Level accept) {}

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start("misses", Duration.ofSeconds(2), () -> {
            flush();
            return false;
        });
    }

    /** One that only a lock file caused is no demand for a build. */
    void count(ResolveRequest request, String version, Chip device) {
        Key key = new Key(
                request.name(),
                version,
                requireNonNullElse(request.variant(), Names.DEFAULT_VARIANT),
                device.id(),
                requireNonNullElse(request.runtime(), "").strip(),
                requireNonNullElse(request.accept(), Level.LOADED));
        if (request.manifests().isEmpty()
                && Names.allows(key.variant())
                && (key.runtime().isEmpty() || Names.allows(key.runtime()))
                && (pending.size() < MAX_PENDING || pending.containsKey(key))) {
            pending.merge(key, 1L, Long::sum);
        }
    }

    synchronized void flush() {
        if (pending.isEmpty()) {
            return;
        }
        for (Key key : List.copyOf(pending.keySet())) {
            sql.update(
                    """
                    INSERT INTO miss (name, version, variant, chip, runtime, accept, count) VALUES (?, ?, ?, ?, ?, ?, ?)
                    ON CONFLICT (name, version, variant, chip, runtime, accept) DO UPDATE SET count = miss.count + excluded.count, last_seen = now()\
                    """,
                    key.name(),
                    key.version(),
                    key.variant(),
                    key.chip(),
                    key.runtime(),
                    key.accept(),
                    pending.remove(key));
        }
        sql.update("DELETE FROM miss WHERE id IN (SELECT id FROM miss ORDER BY last_seen DESC OFFSET ?)", MAX_KEPT);
    }
}
