package dev.gfxkiln.server.pipeline;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jboss.logging.MDC;
import org.jspecify.annotations.Nullable;

/**
 * Moves builds and searches on. Whatever happens to a task, a device or a bundle leaves a wakeup, and this derives the
 * woken waiters' states from what is true now. So a crash between the two loses nothing, and a second look changes
 * nothing.
 */
@Singleton
public class Reconciler {
    private static final Logger LOG = Logger.getLogger(Reconciler.class);

    /** Keeps one transaction short when a large build is submitted. */
    private static final int TARGETS_PER_PASS = 64;

    private static final String DUE = """
        SELECT waiter, (SELECT build_id FROM target WHERE id = waiter) FROM wakeup WHERE due <= now() ORDER BY id LIMIT 256\
        """;

    private final Sql sql;
    private final Models models;
    private final OnlineWorkers workers;
    private final Tasks tasks;
    private final Waits waits;
    private final CompileProgress compiles;
    private final ValidationProgress validations;
    private final Publisher publisher;
    private final BuildProgress builds;
    private final Searches searches;

    Reconciler(
            Sql sql,
            Models models,
            OnlineWorkers workers,
            Tasks tasks,
            Waits waits,
            CompileProgress compiles,
            ValidationProgress validations,
            Publisher publisher,
            BuildProgress builds,
            Searches searches) {
        this.sql = sql;
        this.models = models;
        this.workers = workers;
        this.tasks = tasks;
        this.waits = waits;
        this.compiles = compiles;
        this.validations = validations;
        this.publisher = publisher;
        this.builds = builds;
        this.searches = searches;
    }

    /** @param buildId null for a waiter that is no target: a search, or one that has been deleted */
    private record Wakeup(long waiter, @Nullable String buildId) {}

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(Waits.WAKEUP_TOPIC, Duration.ofSeconds(2), () -> {
            List<Wakeup> due = sql.list(Wakeup.class, DUE);
            due.stream()
                    .flatMap(one -> Stream.ofNullable(one.buildId()))
                    .distinct()
                    .forEach(this::reconcile);
            due.stream()
                    .filter(one -> one.buildId() == null)
                    .map(Wakeup::waiter)
                    .distinct()
                    .forEach(this::reconcileSearch);
            return !due.isEmpty();
        });
    }

    /** Acts on the build's wakeups now, in a transaction of its own. If that fails they stay, and are tried again. */
    public void reconcile(String buildId) {
        MDC.put("buildId", buildId);
        try {
            attempt("Build", buildId, "SELECT id FROM target WHERE build_id = ?", () -> lookAtBuild(buildId));
        } finally {
            MDC.remove("buildId");
        }
    }

    /** The same for a search. */
    public void reconcileSearch(long id) {
        attempt("Search", id, "?", () -> lookAtSearch(id));
    }

    private void attempt(String kind, Object id, String waiters, Runnable look) {
        try {
            sql.inTransaction(look);
        } catch (RuntimeException e) {
            LOG.warnf(
                    e instanceof Failure ? null : e,
                    "%s %s could not be moved on: %s. Trying again in two seconds.",
                    kind,
                    id,
                    e.getMessage());
            sql.update("UPDATE wakeup SET due = now() + interval '2 seconds' WHERE waiter IN (" + waiters + ")", id);
        }
    }

    private void lookAtSearch(long id) {
        Optional<Searches.Row> search = searches.lock(id);
        sql.update("DELETE FROM wakeup WHERE waiter = ?", id);
        search.ifPresent(row -> {
            Follower follower = new Follower(tasks, waits, id, row.requester());
            boolean goesOn = searches.advance(row, follower::run);
            waits.cancelUnwanted(follower.end(role -> goesOn ? Waits.Interest.WANTED : Waits.Interest.PAST));
        });
    }

    private void lookAtBuild(String buildId) {
        sql.strings("SELECT name FROM build WHERE id = ?", buildId).forEach(models::lock);
        // Taken before anything is read, so that a wakeup which comes later is left for the next pass.
        Set<Long> wokenIds = Set.copyOf(sql.list(Long.class, """
            DELETE FROM wakeup WHERE waiter IN (
                SELECT DISTINCT waiter FROM wakeup JOIN target ON target.id = waiter WHERE build_id = ? ORDER BY waiter LIMIT ?)
            RETURNING waiter\
            """, buildId, TARGETS_PER_PASS));
        if (wokenIds.isEmpty()) {
            return;
        }
        BuildEntity build = BuildEntity.require(buildId);
        BuildPass pass = new BuildPass(build, build.request, workers.take());
        List<TargetEntity> targets = build.targets();
        List<TargetEntity> woken = new ArrayList<>(targets);
        woken.removeIf(target -> !wokenIds.contains(target.id));
        woken.sort(compiles.longestFirst(pass, woken));

        List<Long> released = new ArrayList<>();
        for (TargetEntity target : woken) {
            Requester requester =
                    new Requester(build.submittedBy, build.id, pass.request().priority(), target.forced);
            Follower follower = new Follower(tasks, waits, target.id, requester);
            advance(pass, target, follower);
            // A verdict can change for as long as the target stands, so its validation is never past.
            released.addAll(follower.end(role -> role.equals(TargetEntity.VALIDATE) || follower.awaits(role)
                    ? interest(target)
                    : Waits.Interest.PAST));
        }
        waits.cancelUnwanted(released);
        BuildEntity.flush();
        woken.stream()
                .map(target -> target.bundleId)
                .distinct()
                .sorted()
                .forEach(id -> publisher.settle(
                        pass,
                        BundleEntity.require(id),
                        targets.stream().filter(target -> target.bundleId == id).toList()));
        builds.settle(pass, targets);
    }

    private void advance(BuildPass pass, TargetEntity target, Follower follower) {
        if (target.state == TargetState.QUEUED || target.state == TargetState.COMPILING) {
            compiles.advance(pass, target, follower);
        }
        if (!target.state.servable() && target.state != TargetState.REJECTED) {
            return;
        }
        BundleEntity bundle = BundleEntity.require(target.bundleId);
        if (bundle.state == TargetState.REVOKED) {
            if (target.state.servable()) {
                builds.revoke(pass.build(), target, bundle);
            }
        } else if (target.state.servable() || !bundle.replaced || target.repairing != null) {
            // What let its bundle be replaced stays lost. The other modules still get their verdicts, so the build
            // ends.
            validations.advance(pass, target, bundle, follower);
            if (target.state == TargetState.COMPILING) {
                // Its numbers have been repaired.
                advance(pass, target, follower);
            }
        }
    }

    private static Waits.Interest interest(TargetEntity target) {
        return switch (target.state) {
            case FAILED, CANCELLED, REVOKED -> Waits.Interest.PAST;
            default -> target.stopped ? Waits.Interest.WATCHED : Waits.Interest.WANTED;
        };
    }
}
