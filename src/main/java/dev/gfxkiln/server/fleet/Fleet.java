package dev.gfxkiln.server.fleet;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.WorkerOffer;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.auth.Tokens;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.queue.Claimant;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.settings.ServerSettings;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.verdict.Validations;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The workers and their devices, as they last described themselves. */
@Singleton
public class Fleet {
    private static final String CHANGES_TOPIC = "fleet-changes";
    private static final int MAX_DEVICES = 256;
    private static final int MAX_OFFER_BYTES = 256 << 10;

    /** The census reads every online device at each look at a build. */
    private static final int MAX_ONLINE_OFFER_BYTES = 4 << 20;

    private final Sql sql;
    private final Tasks tasks;
    private final Validations validations;
    private final TargetWakeups wakeups;
    private final Notifications notifications;
    private final Audit audit;
    private final boolean revalidate;

    Fleet(
            Sql sql,
            Tasks tasks,
            Validations validations,
            TargetWakeups wakeups,
            Notifications notifications,
            Audit audit,
            ServerSettings settings) {
        this.sql = sql;
        this.tasks = tasks;
        this.validations = validations;
        this.wakeups = wakeups;
        this.notifications = notifications;
        this.audit = audit;
        this.revalidate = settings.revalidateOnNewDriver();
    }

    /** Builds are woken only once a change has committed, or a pass could begin after the waking and not see it. */
    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(CHANGES_TOPIC, Duration.ofSeconds(2), () -> {
            sql.inTransaction(() -> {
                if (sql.update("DELETE FROM fleet_change") > 0) {
                    wakeups.heldInRunningBuilds();
                }
            });
            return false;
        });
    }

    /** Records a worker's offer. An unchanged one only shows that the worker is alive. */
    @Transactional
    WorkerStatus register(String name, Token token, WorkerOffer offer) {
        String json = Json.write(offer);
        if (sql.update(
                        "UPDATE worker SET seen = now() WHERE name = ? AND token = ? AND offer = ? AND online",
                        name,
                        token.name(),
                        json)
                > 0) {
            return get(name);
        }
        if (offer.devices().size() > MAX_DEVICES
                || offer.devices().stream().map(Device::id).distinct().count()
                        < offer.devices().size()) {
            throw Failure.badInput("A worker has at most " + MAX_DEVICES + " devices, each with an id of its own.");
        }
        if ((offer.slots() > 0) == offer.capabilities().isEmpty()) {
            throw Failure.badInput("A worker with slots names its capabilities, and one without names none. If this"
                    + " worker is of an older release than the server, upgrade it.");
        }
        offer.capabilities().forEach(capability -> Names.require("capability", capability));
        requireRoom(name, Json.size(offer));
        int written = sql.update(
                """
                INSERT INTO worker (name, token, offer, capabilities, discovering, memory_bytes, online, seen)
                VALUES (?, ?, ?, ?, ?, ?, true, now())
                ON CONFLICT (name) DO UPDATE SET token = excluded.token, offer = excluded.offer, capabilities = excluded.capabilities, discovering = excluded.discovering, memory_bytes = excluded.memory_bytes,
                    online = true, seen = now()
                WHERE worker.token = excluded.token OR NOT worker.online\
                """,
                Names.require("worker", name),
                token.name(),
                json,
                offer.capabilities(),
                offer.discovering(),
                offer.memoryBytes());
        if (written == 0) {
            throw Failure.conflict("A worker named " + name + " is online under another token. Choose another --name.");
        }
        sql.update(
                "UPDATE device SET present = false WHERE worker = ? AND key <> ALL (?)",
                name,
                offer.devices().stream().map(device -> key(name, device.id())).toList());
        offer.devices().forEach(device -> enrol(name, token, device));
        changed(name);
        return get(name);
    }

    private void requireRoom(String name, long offerBytes) {
        if (offerBytes > MAX_OFFER_BYTES) {
            throw Failure.tooLarge("The offer is " + offerBytes + " bytes, and the limit is " + MAX_OFFER_BYTES
                    + ". Divide the devices between several workers.");
        }
        long others = sql.number("SELECT sum(octet_length(offer)) FROM worker WHERE online AND name <> ?", name);
        if (others + offerBytes > MAX_ONLINE_OFFER_BYTES) {
            throw Failure.unavailable("The fleet is full: the online workers' offers may be " + MAX_ONLINE_OFFER_BYTES
                    + " bytes together. This worker can join when another has left.");
        }
    }

    public WorkerStatus get(String name) {
        return where("name = ?", name).stream()
                .findFirst()
                .orElseThrow(() -> Failure.notFound("No worker is named '" + name + "'."));
    }

    public Page<WorkerStatus> list(Paging paging) {
        return paging.page(
                sql.strings(
                        "SELECT name FROM worker WHERE name > ? ORDER BY name LIMIT ?", paging.after(), paging.fetch()),
                name -> name,
                this::get);
    }

    /** A draining worker finishes what it has and gets nothing more. */
    @Transactional
    public WorkerStatus drain(String name, boolean draining, @Nullable String reason, String actor) {
        audit.record(actor, draining ? "worker.drain" : "worker.resume", name, reason);
        sql.update(
                "UPDATE worker SET draining = ?, drained_by = ?, drain_reason = ? WHERE name = ?",
                draining,
                draining ? actor : null,
                draining ? reason : null,
                name);
        changed(name);
        return get(name);
    }

    /** A quarantined device gets no tasks until it is released. */
    @Transactional
    public WorkerStatus quarantine(String name, String deviceId, boolean release, String actor) {
        audit.record(actor, release ? "device.release" : "device.quarantine", key(name, deviceId));
        String reason = release ? null : "Quarantined by " + actor + ".";
        if (sql.update("UPDATE device SET quarantine = ? WHERE key = ?", reason, key(name, deviceId)) == 0) {
            throw noDevice(name, deviceId);
        }
        changed(name);
        return get(name);
    }

    /** Its worker runs the test once the device is free, and then offers the device as it did. */
    @Transactional
    public WorkerStatus askForSelfTest(String name, String deviceId, String actor) {
        if (!get(name).online()) {
            throw Failure.conflict("The worker " + name + " is offline. It tests its devices when it starts.");
        }
        if (sql.update(
                        "UPDATE device SET self_test_asked = coalesce(self_test_asked, now()) WHERE key = ? AND present",
                        key(name, deviceId))
                == 0) {
            throw noDevice(name, deviceId);
        }
        audit.record(actor, "selftest.ask", key(name, deviceId));
        return get(name);
    }

    /** The worker has run the test, and its offer has the result. */
    void selfTested(String name, Token token, String deviceId) {
        sql.update(
                "UPDATE device SET self_test_asked = NULL, self_tested = now() WHERE key = ? AND EXISTS (SELECT 1 FROM worker WHERE name = device.worker AND token = ?)",
                key(name, deviceId),
                token.name());
    }

    private static Failure noDevice(String name, String deviceId) {
        return Failure.notFound(
                "The worker '" + name + "' has no device '" + deviceId + "'. `gfxkiln fleet list` shows them.");
    }

    @Transactional
    void leave(String name, Token token) {
        if (sql.update("UPDATE worker SET online = false WHERE name = ? AND token = ?", name, token.name()) > 0) {
            noteChange();
        }
    }

    @Transactional
    void markSilentOffline(Duration silence) {
        if (sql.update(
                        "UPDATE worker SET online = false WHERE online AND seen < now() - ? * interval '1 second'",
                        silence.toSeconds())
                > 0) {
            noteChange();
        }
    }

    /** What this worker may take now, for one of its devices or for none; empty while it may take nothing. */
    Optional<Claimant> claimant(String name, Token token, @Nullable String deviceId) {
        WorkerStatus worker = where("name = ? AND token = ?", name, token.name()).stream()
                .findFirst()
                .orElseThrow(
                        () -> Failure.notFound("No worker named '" + name + "' has sent its offer with this token."));
        if (worker.draining() || !worker.online()) {
            return Optional.empty();
        }
        if (deviceId == null) {
            return Optional.of(new Claimant(
                    token.name(),
                    name,
                    null,
                    null,
                    worker.offer().capabilities(),
                    worker.offer().memoryBytes()));
        }
        return worker.devices().stream()
                .filter(slot -> slot.device().id().equals(deviceId) && slot.usable())
                .findFirst()
                .map(slot -> new Claimant(
                        token.name(),
                        name,
                        slot.key(),
                        slot.device().kind(),
                        queuesOf(slot.device()),
                        memory(slot.device())));
    }

    /** A device as it was registered, provided that the token may speak for its chip. */
    Device trustedDevice(String key, Token token) {
        return sql.first(Device.class, "SELECT description FROM device WHERE key = ?", key)
                .filter(device -> trusts(token, device))
                .orElseThrow(() -> new Failure(
                        Failure.Kind.FORBIDDEN,
                        "The token '" + token.name() + "' is not trusted for the chip of " + key + "."));
    }

    static long memory(Device device) {
        return device.memoryBytes() > 0 ? device.memoryBytes() : Long.MAX_VALUE;
    }

    private void enrol(String worker, Token token, Device device) {
        String key = key(worker, device.id());
        Optional<WorkerStatus.Slot> before = slots("key = ?", key).stream().findFirst();
        boolean wasWorking =
                before.filter(slot -> slot.device().problem() == null).isPresent()
                        && sql.exists("SELECT 1 FROM device WHERE key = ? AND present", key);
        Diagnosis problem = device.problem();
        String quarantine = wasWorking && problem != null ? "It failed its self-test: " + problem.summary() : null;
        boolean trusted = trusts(token, device);
        sql.update("""
                    INSERT INTO device (key, worker, description, present, trusted) VALUES (?, ?, ?, true, ?)
                    ON CONFLICT (key) DO UPDATE SET description = excluded.description, present = true, trusted = excluded.trusted,
                        quarantine = coalesce(device.quarantine, ?)\
                    """, key, worker, device, trusted, quarantine);
        String driver = device.driverVersion();
        boolean newDriver = before.filter(slot -> slot.device().problem() == null
                        && Objects.equals(slot.device().driverVersion(), driver))
                .isEmpty();
        if (revalidate
                && driver != null
                && newDriver
                && trusted
                && problem == null
                && device.kind().decides()) {
            List<String> onOtherDrivers = slots("true").stream()
                    .filter(slot -> !driver.equals(slot.device().driverVersion()))
                    .map(WorkerStatus.Slot::key)
                    .toList();
            validations.repeatOn(driver, queuesOf(device), onOtherDrivers);
        }
    }

    private void changed(String name) {
        List<WorkerStatus.Slot> usable =
                get(name).devices().stream().filter(WorkerStatus.Slot::usable).toList();
        wakeups.heldFor(sql.strings("SELECT DISTINCT device_queue FROM target WHERE state = 'HELD'").stream()
                .filter(queue -> usable.stream().anyMatch(slot -> Capacity.fits(slot.device(), queue)))
                .toList());
        noteChange();
        notifications.publish(Tasks.topic(false));
        notifications.publish(Tasks.topic(true));
    }

    private void noteChange() {
        sql.update("INSERT INTO fleet_change DEFAULT VALUES");
        notifications.publish(CHANGES_TOPIC);
    }

    private List<String> queuesOf(Device device) {
        return tasks.queues(true).stream()
                .filter(queue -> Capacity.fits(device, queue))
                .toList();
    }

    /** Trust is by processor, so a token for gfx90a covers it with any features, and one for cpu covers its levels. */
    private static boolean trusts(Token token, Device device) {
        return token.chips().stream()
                .anyMatch(chip ->
                        chip.equals(Tokens.EVERY_CHIP) || device.chip().matches(Pattern.quote(chip) + "(:.*|-v\\d)?"));
    }

    public static String key(String worker, String deviceId) {
        return worker + "/" + deviceId;
    }

    private List<WorkerStatus> where(String condition, Object... parameters) {
        record Row(
                String name,
                boolean online,
                boolean draining,
                @Nullable String drainedBy,
                @Nullable String drainReason,
                Instant seen,
                WorkerOffer offer) {}
        return sql.list(Row.class, "SELECT * FROM worker WHERE " + condition, parameters).stream()
                .map(row -> new WorkerStatus(
                        row.name(),
                        row.online(),
                        row.draining(),
                        row.drainedBy(),
                        row.drainReason(),
                        row.seen(),
                        row.offer(),
                        slots("worker = ? AND present ORDER BY key", row.name())))
                .toList();
    }

    private List<WorkerStatus.Slot> slots(String condition, Object... parameters) {
        return sql.list(
                WorkerStatus.Slot.class, "SELECT *, description AS device FROM device WHERE " + condition, parameters);
    }
}
