package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.build.BuildActions;
import dev.gfxkiln.server.build.Submissions;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import dev.gfxkiln.server.profile.Planner;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.search.RaceSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Takes each pair of a running comparison through its trial build and its timing. Planning a build may take long, so
 * this runs beside the reconciler. Every move is a conditional update, so several servers may do it at once.
 */
@Singleton
class PairStages {
    private static final Logger LOG = Logger.getLogger(PairStages.class);

    /** Of one comparison. More would only wait in the queue, and could reach its time limit. */
    private static final int MAX_UNDER_WAY = 64;

    private static final int LOWEST_PRIORITY = -100;

    private final Sql sql;
    private final ComparisonReports reports;
    private final BundleSides sides;
    private final Submissions submissions;
    private final BuildActions actions;
    private final Planner planner;
    private final Searches searches;
    private final OnlineWorkers workers;

    PairStages(
            Sql sql,
            ComparisonReports reports,
            BundleSides sides,
            Submissions submissions,
            BuildActions actions,
            Planner planner,
            Searches searches,
            OnlineWorkers workers) {
        this.sql = sql;
        this.reports = reports;
        this.sides = sides;
        this.submissions = submissions;
        this.actions = actions;
        this.planner = planner;
        this.searches = searches;
        this.workers = workers;
    }

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(
                Comparisons.TOPIC,
                Duration.ofSeconds(1),
                () ->
                        sql
                                .list(
                                        ComparisonRow.class,
                                        "SELECT * FROM comparison WHERE state = 'RUNNING' ORDER BY id")
                                .stream()
                                .map(this::advance)
                                .reduce(false, Boolean::logicalOr));
    }

    /** Ends a pair's work, and has it begin again. */
    void reset(BundlePair pair) {
        record Work(@Nullable String trialId, @Nullable Long raceId) {}
        sql.first(
                        Work.class,
                        "UPDATE bundle_pair SET state = 'PLANNED', round = round + 1 WHERE id = ? AND state IN ('BUILDING', 'TIMING') RETURNING trial_id, race_id",
                        pair.id())
                .ifPresent(work -> {
                    Optional.ofNullable(work.raceId())
                            .ifPresent(race -> sql.inTransaction(() -> searches.cancel(race)));
                    endTrial(work.trialId());
                });
    }

    /** Returns whether any pair has moved. */
    private boolean advance(ComparisonRow comparison) {
        List<BundlePair> pairs =
                new ArrayList<>(reports.pairs(comparison.id(), BundlePair.State.BUILDING, BundlePair.State.TIMING));
        pairs.addAll(sql.list(
                BundlePair.class,
                "SELECT * FROM bundle_pair WHERE comparison_id = ? AND state = 'PLANNED' ORDER BY id LIMIT ?",
                comparison.id(),
                Math.max(0, MAX_UNDER_WAY - pairs.size())));
        boolean moved = false;
        for (BundlePair pair : pairs) {
            try {
                moved |= switch (pair.state()) {
                    case PLANNED ->
                        reports.row(comparison.id()).state() == ComparisonReport.State.RUNNING
                                && begin(comparison, pair);
                    case BUILDING -> !building(pair) && race(comparison, pair);
                    case TIMING -> judge(comparison, pair);
                    case DONE -> false;
                };
            } catch (Failure e) {
                LOG.warnf(
                        "%s on %s could not be compared: %s It is tried again.", pair.name(), pair.chip(), e.message());
            }
        }
        sql.inTransaction(() -> {
            reports.lock(comparison.id());
            sql.update(
                    "UPDATE comparison SET state = 'DONE' WHERE id = ? AND NOT EXISTS (SELECT 1 FROM bundle_pair WHERE comparison_id = comparison.id AND state <> 'DONE')",
                    comparison.id());
        });
        return moved;
    }

    private boolean begin(ComparisonRow comparison, BundlePair pair) {
        if (comparison.upgrade() == null) {
            return move(pair, "state = 'BUILDING'");
        }
        Optional<BuildRequest> request = rebuild(comparison, pair);
        if (request.isEmpty()) {
            return finish(comparison, pair, Map.of());
        }
        String trial;
        try {
            trial = submissions.submitTrial(
                    request.get()
                            .with(Map.of(
                                    "priority",
                                    LOWEST_PRIORITY,
                                    "requestId",
                                    "upgrade-" + pair.id() + "-" + pair.round())),
                    pair.version(),
                    comparison.token());
        } catch (Failure refusal) {
            return refuse(pair, request.get().toolchains().get(0), refusal);
        }
        boolean moved = move(
                pair,
                "state = 'BUILDING', race_id = NULL, trial_id = ?, new_bundle = (SELECT min(bundle_id) FROM target WHERE build_id = ?)",
                trial,
                trial);
        if (!moved && reports.row(comparison.id()).state() == ComparisonReport.State.STOPPED) {
            sql.update("UPDATE bundle_pair SET round = round + 1 WHERE id = ? AND state = 'PLANNED'", pair.id());
            endTrial(trial);
        }
        return moved;
    }

    /** The request for an upgrade's new bundle. Empty once retention has removed the old one. */
    Optional<BuildRequest> rebuild(ComparisonRow comparison, BundlePair pair) {
        return sql.snapshot(() -> BundleEntity.<BundleEntity>findByIdOptional(pair.oldBundle())
                .map(old -> comparison.rebuild(
                        BuildEntity.withSources(old).request, pair.version(), pair.chip(), old.toolchain)));
    }

    private boolean refuse(BundlePair pair, String toolchain, Failure refusal) {
        boolean decided = refusal.kind() == Failure.Kind.BAD_INPUT;
        Optional<String> dropped =
                decided ? planner.whyNotBuilt(toolchain, ChipCatalog.standard().parse(pair.chip())) : Optional.empty();
        Diagnosis failure = decided && dropped.isEmpty()
                ? Diagnosis.of(
                                "request-refused",
                                Owner.REQUEST,
                                refusal.message(),
                                "Change the model's flags or its profile.")
                        .withOp(refusal.message())
                : null;
        String detail = dropped.map(why -> "IREE " + toolchain + " cannot build " + pair.chip() + ": " + why + ".")
                .orElse(refusal.message());
        return end(
                pair,
                sides.read(pair.oldBundle()).values().stream()
                        .map(old -> {
                            Change change = !decided
                                    ? Change.INCONCLUSIVE
                                    : old.target().state.lost()
                                            ? Change.UNCHANGED
                                            : dropped.isPresent() ? Change.CHIP_DROPPED : Change.NEWLY_FAILING;
                            return pair.change(
                                    old.target().module,
                                    new ChangeRules.Sorted(change, detail, false),
                                    failure,
                                    sides.side(old.target()),
                                    null);
                        })
                        .toList());
    }

    private boolean building(BundlePair pair) {
        return sql.exists(
                "SELECT 1 FROM bundle JOIN build ON build.id = build_id WHERE bundle.id IN (?::bigint, ?::bigint) AND build.state = 'RUNNING' AND (trial OR bundle.state IN ('QUEUED', 'COMPILING', 'HELD', 'VALIDATING'))",
                pair.oldBundle(),
                pair.newBundle());
    }

    private boolean race(ComparisonRow comparison, BundlePair pair) {
        Map<String, BundleSides.Built> before = sides.read(pair.oldBundle());
        Map<String, TimeJob> jobs = BundleSides.timings(
                before, sides.read(pair.newBundle()), "pair " + pair.id() + " round " + pair.round());
        if (jobs.isEmpty()) {
            return finish(comparison, pair, Map.of());
        }
        TargetEntity first = before.values().iterator().next().target();
        return sql.transaction(() -> {
            boolean moved = move(pair, "state = 'TIMING'");
            if (moved) {
                // Behind every compile of an upgrade, but somebody waits for a comparison.
                long race = searches.start(
                        new RaceSearch(jobs),
                        first.id,
                        new Requester(
                                comparison.token(),
                                first.buildId,
                                comparison.upgrade() == null ? 0 : Requester.BACKGROUND,
                                false));
                sql.update("UPDATE bundle_pair SET race_id = ? WHERE id = ?", race, pair.id());
            }
            return moved;
        });
    }

    private boolean judge(ComparisonRow comparison, BundlePair pair) {
        Searches.Row race =
                searches.find(requireNonNull(pair.raceId()), RaceSearch.KIND).orElse(null);
        if (race == null || race.result() != null) {
            return finish(
                    comparison,
                    pair,
                    race == null
                            ? Map.of()
                            : Json.read(requireNonNull(race.result()), RaceSearch.Raced.class)
                                    .speeds());
        }
        Capacity capacity = workers.take();
        Optional<String> lacking = searches.tasks(race.id()).values().stream()
                .filter(task -> task.state() == TaskState.QUEUED)
                .map(task -> capacity.forValidation(task.queue(), task))
                .filter(outlook -> outlook.prospect() == Capacity.Prospect.NONE)
                .map(Capacity.Outlook::reason)
                .findFirst();
        if (lacking.isEmpty() && race.state().pending()) {
            return false;
        }
        sql.inTransaction(() -> searches.cancel(race.id()));
        Speed unknown = Speed.unknown(lacking.map(what -> "It needs " + what).orElse("It was cancelled"));
        return finish(
                comparison,
                pair,
                Maps.asMap(((RaceSearch) race.request()).jobs().keySet(), module -> unknown));
    }

    private boolean finish(ComparisonRow comparison, BundlePair pair, Map<String, Speed> speeds) {
        Map<String, BundleSides.Built> before = sides.read(pair.oldBundle());
        Map<String, BundleSides.Built> after = sides.read(pair.newBundle());
        if ((before.isEmpty() && pair.oldBundle() != null) || (after.isEmpty() && pair.newBundle() != null)) {
            return end(
                    pair,
                    List.of(pair.change(
                            "-",
                            new ChangeRules.Sorted(Change.INCONCLUSIVE, "Retention has removed its version.", false),
                            null,
                            null,
                            null)));
        }
        List<TargetChange> changes = sides.compare(pair, before, after, speeds);
        if (comparison.upgrade() == null) {
            recordSlowdown(pair, changes);
        }
        boolean moved = end(pair, changes);
        // Or it would take the first device that joins, months later.
        endTrial(moved ? pair.trialId() : null);
        return moved;
    }

    /** For protected tags. It counts only if every module was timed, or has the same bytes. */
    private void recordSlowdown(BundlePair pair, List<TargetChange> changes) {
        if (changes.stream()
                .allMatch(target -> target.speed() == null
                        ? ChangeRules.sameCode(target.before(), target.after())
                        : target.speed().problem() == null)) {
            sql.update(
                    "INSERT INTO bundle_slowdown VALUES (?, ?, ?) ON CONFLICT (old_bundle, new_bundle) DO UPDATE SET slowdown = excluded.slowdown",
                    pair.oldBundle(),
                    pair.newBundle(),
                    changes.stream()
                            .flatMap(target -> Stream.ofNullable(target.speed()))
                            .mapToDouble(Speed::slowdown)
                            .max()
                            .orElse(0));
        }
    }

    private void endTrial(@Nullable String id) {
        if (id != null
                && sql.exists(
                        "SELECT 1 FROM target WHERE build_id = ? AND state IN ('QUEUED', 'COMPILING', 'HELD', 'VALIDATING')",
                        id)) {
            actions.cancelTrial(id);
        }
    }

    private boolean end(BundlePair pair, List<TargetChange> changes) {
        return move(pair, "state = 'DONE', changes = ?", Sql.json(changes));
    }

    /** Does nothing if the pair has moved since it was read, or its comparison has been stopped. */
    private boolean move(BundlePair pair, String assignments, Object... values) {
        Object[] parameters = Stream.concat(Stream.of(values), Stream.of(pair.id(), pair.state(), pair.round()))
                .toArray();
        return sql.transaction(() -> reports.lock(pair.comparisonId()).state() == ComparisonReport.State.RUNNING
                && sql.update(
                                "UPDATE bundle_pair SET " + assignments + " WHERE id = ? AND state = ? AND round = ?",
                                parameters)
                        > 0);
    }
}
