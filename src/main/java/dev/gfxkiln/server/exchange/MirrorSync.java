package dev.gfxkiln.server.exchange;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.api.distribution.Mirror;
import dev.gfxkiln.distribution.ExportWriter;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.oci.ImageStore;
import dev.gfxkiln.server.bundle.Signer;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jboss.logging.Logger;

/**
 * Exports each mirror that is behind, on a thread of its own, so that a registry which is down or slow delays nothing
 * else. A lease in its row keeps other servers off, and no lock or connection is held while it uploads.
 */
@Singleton
class MirrorSync {
    private static final Logger LOG = Logger.getLogger(MirrorSync.class);

    /** Of one server to one registry. */
    private static final int MAX_AT_ONCE = 2;

    /** Besides those that have a tag, so that lock files outlast a move. */
    private static final int VERSIONS_KEPT = 10;

    private static final String LEASE = "now() + interval '30 seconds'";

    /** Changes with all that a mirror's index is made from. The parameter is the signing keys. */
    private static final String STATE = """
            md5(concat_ws(' ', ?::text, chips, accept, lifetime_seconds, (SELECT version FROM tag WHERE name = mirror.name AND tag = mirror.tag), (
              SELECT string_agg(concat_ws(':', id, state, level, replaced, octet_length(proof)), ',' ORDER BY id) FROM bundle
              WHERE name = mirror.name AND manifest_sha256 IS NOT NULL AND NOT replaced
                AND version = ANY (versions || (SELECT version FROM tag WHERE name = mirror.name AND tag = mirror.tag)))))\
            """;

    private final Sql sql;
    private final Mirrors mirrors;
    private final StoredOrigin origin;
    private final Signer signer;

    MirrorSync(Sql sql, Mirrors mirrors, StoredOrigin origin, Signer signer) {
        this.sql = sql;
        this.mirrors = mirrors;
        this.origin = origin;
        this.signer = signer;
    }

    /** The registry's host by the mirror's id. */
    private final Map<Long, String> running = new ConcurrentHashMap<>();

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(Mirrors.TOPIC, Duration.ofSeconds(2), () -> {
            step();
            return false;
        });
    }

    private void step() {
        if (!sql.exists("SELECT 1 FROM mirror")) {
            return;
        }
        sql.update(
                "UPDATE mirror SET leased_until = " + LEASE + " WHERE id = ANY (?::bigint[]) AND leased_until > now()",
                running.keySet());
        sql.update(
                "UPDATE mirror SET behind_since = now() WHERE behind_since IS NULL AND (synced_state IS DISTINCT FROM "
                        + STATE + " OR synced_at + lifetime_seconds * interval '1 second' / 3 < now())",
                keys());
        for (long id : sql.list(
                Long.class,
                "SELECT id FROM mirror WHERE behind_since IS NOT NULL AND due <= now() AND leased_until < now() ORDER BY due")) {
            Mirror mirror = mirrors.get(id);
            String host = mirror.destination().split("/", -1)[2];
            if (!running.containsKey(id) && Collections.frequency(running.values(), host) < MAX_AT_ONCE) {
                claim(mirror).ifPresent(state -> {
                    running.put(id, host);
                    Thread thread = new Thread(() -> sync(mirror, state), "mirror " + id);
                    thread.setDaemon(true);
                    thread.start();
                });
            }
        }
    }

    /** Returns its state as it is before the export. Two tags of one model in one repository share an index, so they take turns. */
    private Optional<String> claim(Mirror mirror) {
        return sql.transaction(() -> {
            sql.lock(Mirrors.TOPIC);
            return sql.first(
                    String.class,
                    "UPDATE mirror SET leased_until = " + LEASE
                            + " WHERE id = ? AND behind_since IS NOT NULL AND NOT EXISTS (SELECT 1 FROM mirror other WHERE name = mirror.name AND destination = mirror.destination AND leased_until > now()) RETURNING "
                            + STATE,
                    mirror.id(),
                    keys());
        });
    }

    private void sync(Mirror mirror, String state) {
        try {
            BundleIndex index = new ExportWriter(
                            origin, ImageStore.at(mirror.destination(), Path.of(""), System.getenv()), note -> {})
                    .write(
                            new IndexRequest(
                                    mirror.name(),
                                    mirror.tag(),
                                    mirror.chips(),
                                    true,
                                    mirror.accept(),
                                    mirror.lifetimeSeconds(),
                                    VERSIONS_KEPT,
                                    null),
                            false)
                    .index();
            // What changed during the export gives another state, and so another export.
            sql.update(
                    "UPDATE mirror SET versions = ?, synced_state = ?, synced_at = ?, behind_since = NULL, failures = 0, problem = NULL, leased_until = '-infinity' WHERE id = ?",
                    index.versions(),
                    state,
                    index.issued(),
                    mirror.id());
        } catch (IOException | RuntimeException e) {
            LOG.warnf(
                    e instanceof Failure || e instanceof IOException ? null : e,
                    "%s:%s could not be mirrored to %s: %s It is tried again.",
                    mirror.name(),
                    mirror.tag(),
                    mirror.destination(),
                    e.getMessage());
            sql.update(
                    "UPDATE mirror SET failures = failures + 1, problem = ?, leased_until = '-infinity', due = now() + least(300, 2 ^ least(failures + 1, 9)) * interval '1 second' WHERE id = ?",
                    Texts.shortened(String.valueOf(e.getMessage()).replace('\0', ' '), 1000),
                    mirror.id());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            running.remove(mirror.id());
        }
    }

    private String keys() {
        return signer.publicKeys().stream().map(VerificationKey::keyid).collect(joining());
    }
}
