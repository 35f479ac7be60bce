package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.BuildProgress;
import dev.gfxkiln.server.pipeline.Publisher;
import dev.gfxkiln.server.pipeline.Reconciler;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.verdict.Artifact;
import dev.gfxkiln.server.verdict.FindingStore;
import dev.gfxkiln.server.verdict.ValidationPolicy;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What people do to a build or a bundle after it is accepted. Call each outside a transaction. */
@Singleton
public class BuildActions {
    private final Sql sql;
    private final Models models;
    private final Tasks tasks;
    private final Waits waits;
    private final Transitions transitions;
    private final Publisher publisher;
    private final Cancellation cancellation;
    private final TargetWakeups wakeups;
    private final Reconciler reconciler;
    private final Audit audit;
    private final FindingStore findings;

    BuildActions(
            Sql sql,
            Models models,
            Tasks tasks,
            Waits waits,
            Transitions transitions,
            Publisher publisher,
            Cancellation cancellation,
            TargetWakeups wakeups,
            Reconciler reconciler,
            Audit audit,
            FindingStore findings) {
        this.sql = sql;
        this.models = models;
        this.tasks = tasks;
        this.waits = waits;
        this.transitions = transitions;
        this.publisher = publisher;
        this.cancellation = cancellation;
        this.wakeups = wakeups;
        this.reconciler = reconciler;
        this.audit = audit;
        this.findings = findings;
    }

    public void cancel(String buildId, String actor) {
        onBuild(buildId, actor, "build.cancel", cancellation::cancel);
    }

    /** Ends a trial's work. The service does this by itself, so it is not in the audit log. */
    public void cancelTrial(String buildId) {
        sql.inTransaction(() -> {
            sql.strings("SELECT name FROM build WHERE id = ?", buildId).forEach(models::lock);
            cancellation.cancelTrial(buildId);
        });
    }

    /**
     * Tries the failed and cancelled targets again. A rejection stands until an admin lifts it, and only its repair is tried again.
     *
     * @param force also run again what is known to fail the same way, and offer a held target to devices that had their try
     */
    public void retry(String buildId, boolean force, String actor) {
        onBuild(buildId, actor, "build.retry", build -> {
            cancellation.resume(build);
            for (TargetEntity target : build.targets()) {
                if (target.state == TargetState.REJECTED) {
                    requireRetriable(build, target);
                    waits.forgetTrials(target.id);
                    target.repairing = requireNonNull(target.diagnosis).cause();
                } else if (target.state.lost() && target.state != TargetState.REVOKED) {
                    target.forced = force;
                    restart(build, target);
                } else if (force && target.state == TargetState.HELD) {
                    validation(target).ifPresent(task -> tasks.runAgain(task, false));
                }
            }
        });
    }

    public Bundle revoke(long bundleId, String reason, String actor) {
        if (reason.isBlank()) {
            throw Failure.badInput("Give a reason. Whoever asks for the bundle is told it.");
        }
        Audit.requireDetail(reason);
        return onBundle(bundleId, actor, "bundle.revoke", reason, bundle -> {
            if (!bundle.state.servable()) {
                throw Failure.conflict(bundle.label() + " is " + bundle.state.word() + ", so it is not being served.");
            }
            publisher.change(bundle, TargetState.REVOKED, null, reason + " (by " + actor + ")");
        });
    }

    /** Lifts a revocation or a rejection. The misses of its bytes no longer count against other builds, and a guess that missed is dropped. A check of the spec's own must still pass. */
    public Bundle lift(long bundleId, String actor) {
        return onBundle(bundleId, actor, "bundle.lift", null, bundle -> {
            if (bundle.state != TargetState.REVOKED && bundle.state != TargetState.REJECTED) {
                throw Failure.conflict(bundle.label() + " is " + bundle.state.word() + ": there is nothing to lift.");
            }
            for (TargetEntity target : targets(bundle)) {
                if (target.state == TargetState.REVOKED || target.standing() == TargetState.REJECTED) {
                    BuildEntity build = BuildEntity.require(target.buildId);
                    // Undoing an operator's revocation must not also waive a miss that they may not know of.
                    Diagnosis why = target.diagnosis;
                    if (why != null && !why.cause().equals(BuildProgress.REVOKED_WITH_BUNDLE)) {
                        Artifact artifact = Artifact.of(target.vmfb(), target.weightsIn(build.request));
                        findings.lift(artifact, actor);
                        wakeups.vmfb(artifact.vmfbSha256());
                    }
                    validation(target)
                            .filter(task -> ValidationPolicy.rejects(tasks.get(task)))
                            .ifPresent(task -> tasks.runAgain(task, true));
                    restart(build, target);
                }
            }
            publisher.change(bundle, TargetState.QUEUED, null, null);
            BuildEntity.flush();
            wakeups.bundle(bundle.id);
        });
    }

    /** Validates a published bundle again. It stays served meanwhile, and a failure revokes it. */
    public Bundle revalidate(long bundleId, String actor) {
        return onBundle(bundleId, actor, "bundle.revalidate", null, bundle -> {
            if (bundle.state != TargetState.PUBLISHED) {
                throw Failure.conflict(bundle.label() + " is " + bundle.state.word()
                        + ", and only a published bundle is validated again.");
            }
            targets(bundle).stream()
                    .filter(target -> target.buildId.equals(bundle.buildId))
                    .flatMap(target -> validation(target).stream())
                    .forEach(task -> tasks.runAgain(task, false));
        });
    }

    private static void requireRetriable(BuildEntity build, TargetEntity target) {
        BundleEntity bundle = BundleEntity.require(target.bundleId);
        if (build.trial) {
            throw Failure.conflict("Build " + build.id + " is a trial. Retry the build that it was for.");
        }
        if (bundle.replaced) {
            throw Failure.conflict(bundle.label() + " has been replaced by a later build, so build " + build.id
                    + " cannot be tried again.");
        }
    }

    private void restart(BuildEntity build, TargetEntity target) {
        requireRetriable(build, target);
        target.stopped = false;
        target.diagnosis = null;
        List<String> roles = new ArrayList<>(List.of(TargetEntity.REFERENCE, TargetEntity.VALIDATE));
        if (target.imported == null) {
            roles.add(TargetEntity.IMPORT);
        }
        if (target.compiled == null) {
            roles.add(TargetEntity.COMPILE);
        }
        waits.forget(target.id, roles);
        waits.forgetTrials(target.id);
        target.awaitsOffers = false;
        target.level = target.compiled == null ? null : Level.INSPECTED;
        transitions.move(build, target, target.compiled == null ? TargetState.QUEUED : TargetState.HELD);
        transitions.move(build, BuildState.RUNNING);
    }

    private Optional<Long> validation(TargetEntity target) {
        return waits.taskId(target.id, TargetEntity.VALIDATE);
    }

    private static List<TargetEntity> targets(BundleEntity bundle) {
        return TargetEntity.list("bundleId = ?1 order by id", bundle.id);
    }

    private void onBuild(String id, String actor, String action, Consumer<BuildEntity> change) {
        sql.inTransaction(() -> {
            sql.strings("SELECT name FROM build WHERE id = ?", id).forEach(models::lock);
            change.accept(BuildEntity.require(id));
            wakeups.build(id);
            audit.record(actor, action, id);
        });
        reconciler.reconcile(id);
    }

    private Bundle onBundle(
            long id, String actor, String action, @Nullable String reason, Consumer<BundleEntity> change) {
        reconciler.reconcile(sql.transaction(() -> {
            sql.strings("SELECT name FROM bundle WHERE id = ?", id).forEach(models::lock);
            BundleEntity bundle = BundleEntity.require(id);
            change.accept(bundle);
            audit.record(actor, action, bundle.label(), reason);
            return bundle.buildId;
        }));
        return sql.transaction(() -> BundleEntity.require(id).view());
    }
}
