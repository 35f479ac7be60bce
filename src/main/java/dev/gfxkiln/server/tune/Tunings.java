package dev.gfxkiln.server.tune;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.tune.TuneRequest;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.FlagSets;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.search.ExploreSearch;
import dev.gfxkiln.server.search.ProofSearch;
import dev.gfxkiln.server.search.Search;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.search.Stopwatch;
import dev.gfxkiln.server.search.TuningBaseline;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.validation.DeviceFit;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Starts and stops tunings, and takes the timings that kits bring. Call each outside a transaction. */
@Singleton
public class Tunings {
    static final String TOPIC = "tunings";

    private static final int MAX_REMEMBERED = 1000;

    private final Sql sql;
    private final Models models;
    private final Searches searches;
    private final Waits waits;
    private final Tasks tasks;
    private final TuningViews views;
    private final Notifications notifications;
    private final Audit audit;

    Tunings(
            Sql sql,
            Models models,
            Searches searches,
            Waits waits,
            Tasks tasks,
            TuningViews views,
            Notifications notifications,
            Audit audit) {
        this.sql = sql;
        this.models = models;
        this.searches = searches;
        this.waits = waits;
        this.tasks = tasks;
        this.views = views;
        this.notifications = notifications;
        this.audit = audit;
    }

    /** Returns its id. A bundle that is being tuned in the same way already is not tuned twice. */
    long start(TuneRequest request, String actor) {
        return sql.transaction(() -> {
            models.lock(request.name());
            BundleEntity bundle = untuned(request);
            Optional<Long> running = sql.first(
                    Long.class,
                    "SELECT id FROM tuning WHERE bundle_id = ? AND kit = ? AND state NOT IN ('DONE', 'FAILED')",
                    bundle.id,
                    request.kit());
            if (running.isPresent()) {
                return running.get();
            }
            BuildEntity build = BuildEntity.withSources(bundle);
            List<TargetEntity> targets = build.targets().stream()
                    .filter(target -> target.bundleId == bundle.id)
                    .toList();
            ExploreSearch search = new ExploreSearch(
                    targets.stream()
                            .map(target -> baseline(build, target, request.kit()))
                            .toList(),
                    sql.list(
                            ExploreSearch.Remembered.class,
                            "SELECT * FROM tuned_kernel WHERE chip = ? AND toolchain = ? ORDER BY found DESC LIMIT ?",
                            bundle.chip,
                            bundle.toolchain,
                            MAX_REMEMBERED),
                    new Stopwatch(UUID.randomUUID().toString(), request.kit() ? Map.of() : null));
            long searchId = searches.start(
                    search, targets.get(0).id, new Requester(actor, build.id, Requester.BACKGROUND, false));
            sql.update(
                    "UPDATE model_version SET used = now() WHERE name = ? AND version = ?",
                    bundle.name,
                    bundle.version);
            audit.record(actor, "tuning.start", bundle.label());
            return sql.number(
                    "INSERT INTO tuning (bundle_id, base_build, token, kit, budget_seconds, state, explore_id) VALUES (?, ?, ?, ?, ?, 'EXPLORING', ?) RETURNING id",
                    bundle.id,
                    build.id,
                    actor,
                    request.kit(),
                    request.budgetSeconds(),
                    searchId);
        });
    }

    /** Ends the exploring, and goes on to prove the best so far. One that is being proved ends with no gain. */
    public void stop(long id, String actor) {
        sql.inTransaction(() -> {
            TuningRow tuning = views.lock(id);
            sql.update("UPDATE tuning SET stopped = true WHERE id = ?", id);
            if (tuning.state() == Tuning.State.PROVING) {
                searches.cancel(requireNonNull(tuning.proofId()));
            }
            audit.record(actor, "tuning.stop", String.valueOf(id));
            notifications.publish(TOPIC);
        });
    }

    /** @param timings by their jobs' keys. One that the tuning does not wait for is left out */
    void carry(long id, Map<String, TimeJob.Timed> timings, String actor) {
        sql.inTransaction(() -> {
            TuningRow tuning = views.lock(id);
            Map<String, TimeJob.Timed> taken = new HashMap<>();
            for (TimeJob job : views.of(tuning).wanted()) {
                TimeJob.Timed timed = timings.get(job.key());
                if (timed != null) {
                    job.objection(timed, timed.device())
                            .or(() -> DeviceFit.misfit(
                                            timed.device(),
                                            ChipCatalog.standard().parse(job.chip()))
                                    .map(why -> "The timings are from another chip: " + why + "."))
                            .ifPresent(why -> {
                                throw Failure.badInput(why);
                            });
                    taken.put(job.key(), timed);
                }
            }
            if (taken.isEmpty()) {
                return;
            }
            long searchId = requireNonNullElse(tuning.proofId(), tuning.exploreId());
            Search search = searches.lock(searchId).orElseThrow().request();
            if (search instanceof ExploreSearch explore) {
                searches.amend(
                        searchId,
                        new ExploreSearch(
                                explore.modules(),
                                explore.remembered(),
                                explore.stopwatch().with(taken)));
            } else if (search instanceof ProofSearch proof) {
                searches.amend(
                        searchId,
                        new ProofSearch(proof.proposals(), proof.stopwatch().with(taken)));
            }
            sql.update("UPDATE tuning SET carried_by = ? WHERE id = ?", actor, id);
            audit.record(actor, "tuning.carry", String.valueOf(id));
        });
    }

    private BundleEntity untuned(TuneRequest request) {
        String version = models.settle(request.name(), requireNonNullElse(request.version(), Names.LATEST));
        Chip chip = ChipCatalog.standard().parse(request.chip());
        return BundleEntity.<BundleEntity>list(
                        "name = ?1 and version = ?2 and variant = ?3 and replaced = false",
                        request.name(),
                        version,
                        Names.DEFAULT_VARIANT)
                .stream()
                .filter(bundle -> bundle.state.servable()
                        && chip.includes(ChipCatalog.standard().parse(bundle.chip)))
                .filter(bundle ->
                        request.toolchain() == null || request.toolchain().equals(bundle.toolchain))
                .max(Comparator.comparing((BundleEntity bundle) -> bundle.chip.equals(chip.id()))
                        .thenComparing(bundle -> bundle.toolchain, Versions::compare))
                .orElseThrow(() -> Failure.noFit(request.name() + ":" + version + " has no bundle for " + chip.id()
                        + " to tune. Build one with --chip " + chip.id() + " first."));
    }

    private TuningBaseline baseline(BuildEntity build, TargetEntity target, boolean kit) {
        Job.Validate validation = waits.taskId(target.id, TargetEntity.VALIDATE)
                .map(task -> (Job.Validate) tasks.job(task))
                .orElseThrow(() -> Failure.conflict(
                        "The checks of " + target.module + " are still being made. Tune it once its build has ended."));
        List<TimeJob.Call> calls = TimeJob.Call.of(validation.checks());
        if (calls.isEmpty()) {
            throw Failure.conflict(
                    "The module " + target.module
                            + " has no check, so there are no inputs to time it with. Give it its weights and a check, and build it again.");
        }
        return new TuningBaseline(
                target.module,
                target.plan,
                target.compileJob().source(),
                target.vmfb(),
                target.weightsIn(build.request),
                calls,
                FlagSets.shipped().suiting(target.subject(), target.plan.flags()),
                kit ? null : validation);
    }
}
