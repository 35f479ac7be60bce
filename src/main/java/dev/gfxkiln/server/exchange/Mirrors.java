package dev.gfxkiln.server.exchange;

import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.api.distribution.Mirror;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.oci.ImageStore;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The mirrors, as operators see and change them. */
@Singleton
public class Mirrors {
    static final String TOPIC = "registry-mirrors";

    private static final int MAX_MIRRORS = 500;
    private static final long MIN_LIFETIME_SECONDS = 60;
    private static final String SELECT = "SELECT *, leased_until > now() AS running FROM mirror";

    private final Sql sql;
    private final Models models;
    private final Notifications notifications;
    private final Audit audit;

    Mirrors(Sql sql, Models models, Notifications notifications, Audit audit) {
        this.sql = sql;
        this.models = models;
        this.notifications = notifications;
        this.audit = audit;
    }

    public List<Mirror> list() {
        return sql.list(Mirror.class, SELECT + " ORDER BY name, tag, destination");
    }

    Mirror get(long id) {
        return sql.first(Mirror.class, SELECT + " WHERE id = ?", id)
                .orElseThrow(
                        () -> Failure.notFound("No mirror has the id " + id + ". `gfxkiln mirror list` shows them."));
    }

    /** One for the same tag and destination gets the new settings. */
    @Transactional
    Mirror add(Mirror.Request request, String actor) {
        if (!request.destination().strip().matches("(?i)oci[+:].*")) {
            throw Failure.badInput("A mirror goes to a registry: write oci://REGISTRY/REPOSITORY.");
        }
        String destination =
                ImageStore.at(request.destination(), Path.of(""), Map.of()).address();
        Set<String> tags = models.get(request.name()).tags().keySet();
        if (!tags.contains(request.tag())) {
            throw Failure.notFound(request.name() + " has no tag '" + request.tag() + "', and a mirror follows a tag."
                    + Nearest.hint(request.tag(), tags));
        }
        if (request.lifetimeSeconds() < MIN_LIFETIME_SECONDS) {
            throw Failure.badInput("A mirror's index lives for at least " + MIN_LIFETIME_SECONDS + " seconds.");
        }
        if (sql.number("SELECT count(*) FROM mirror") >= MAX_MIRRORS) {
            throw Failure.conflict("The limit is " + MAX_MIRRORS + " mirrors. Remove one.");
        }
        IndexRequest checked = new IndexRequest(
                request.name(),
                request.tag(),
                request.chips().stream()
                        .map(chip -> ChipCatalog.standard().parse(chip).id())
                        .toList(),
                true,
                request.accept(),
                request.lifetimeSeconds(),
                null,
                null);
        long id = sql.number(
                """
                INSERT INTO mirror (name, tag, destination, chips, accept, lifetime_seconds) VALUES (?, ?, ?, ?, ?, ?)
                ON CONFLICT (name, tag, destination) DO UPDATE SET chips = excluded.chips, accept = excluded.accept,
                  lifetime_seconds = excluded.lifetime_seconds, due = now() RETURNING id\
                """,
                request.name(),
                request.tag(),
                destination,
                checked.chips(),
                request.accept(),
                request.lifetimeSeconds());
        audit.record(actor, "mirror.add", request.name() + ":" + request.tag() + " to " + destination);
        notifications.publish(TOPIC);
        return get(id);
    }

    @Transactional
    void remove(long id, String actor) {
        Mirror mirror = get(id);
        sql.update("DELETE FROM mirror WHERE id = ?", id);
        audit.record(actor, "mirror.remove", mirror.name() + ":" + mirror.tag() + " to " + mirror.destination());
    }

    @Transactional
    public void syncNow(long id) {
        sql.update(
                "UPDATE mirror SET due = now(), behind_since = coalesce(behind_since, now()) WHERE id = ?",
                get(id).id());
        notifications.publish(TOPIC);
    }
}
