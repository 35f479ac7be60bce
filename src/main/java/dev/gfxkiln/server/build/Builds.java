package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.bundle.TagOutcome;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.pipeline.BuildProgress;
import dev.gfxkiln.server.pipeline.BuildTags;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.verdict.Validations;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds as the API shows them. */
@Singleton
public class Builds {
    private final Sql sql;
    private final BuildProgress progress;
    private final Validations validations;
    private final OnlineWorkers workers;
    private final BuildTags tags;
    private final Offers offers;

    Builds(
            Sql sql,
            BuildProgress progress,
            Validations validations,
            OnlineWorkers workers,
            BuildTags tags,
            Offers offers) {
        this.offers = offers;
        this.sql = sql;
        this.progress = progress;
        this.validations = validations;
        this.workers = workers;
        this.tags = tags;
    }

    /** The build as of one moment, so that its state always agrees with its targets'. */
    public Build get(String id) {
        return sql.snapshot(() -> {
            BuildEntity build = BuildEntity.require(id);
            List<TargetEntity> targets = build.targets();
            Map<Long, Task> current = progress.currentTasks(targets);
            Capacity capacity = workers.take();
            return view(
                    build,
                    tags.outcome(id).orElse(null),
                    targets.stream()
                            .map(target -> view(target, waitingFor(capacity, target, current.get(target.id))))
                            .toList());
        });
    }

    /** Newest first, without their targets. */
    public Page<Build> list(@Nullable String name, Paging paging) {
        String newest = "SELECT number, id FROM build WHERE %s NOT trial AND number < ? ORDER BY number DESC LIMIT ?";
        record Key(long number, String id) {}
        return sql.snapshot(() -> paging.page(
                name == null
                        ? sql.list(Key.class, newest.formatted(""), paging.before(), paging.fetch())
                        : sql.list(Key.class, newest.formatted("name = ? AND"), name, paging.before(), paging.fetch()),
                Key::number,
                key -> view(BuildEntity.require(key.id()), null, List.of())));
    }

    private static @Nullable String waitingFor(Capacity capacity, TargetEntity target, @Nullable Task current) {
        if (target.repairing != null) {
            return "the trials of its repair (" + target.repairing + ")";
        }
        if (target.awaitsOffers) {
            return "the trials of changes to its request";
        }
        if (target.state == TargetState.HELD) {
            return BuildProgress.heldOutlook(capacity, target, current).reason();
        }
        // Between a worker's claim and the reconciler's next pass, the target is queued but waits for nothing.
        boolean waits = current != null
                && (current.state() == TaskState.QUEUED || current.phase().equals("import"));
        return target.state == TargetState.QUEUED && waits ? capacity.whyQueued(requireNonNull(current)) : null;
    }

    private static Build view(BuildEntity build, @Nullable TagOutcome tagOutcome, List<Target> targets) {
        return new Build(
                build.id,
                build.name,
                build.version,
                build.variant,
                build.state,
                build.trial,
                build.exportId,
                build.accept,
                build.tag,
                build.tagMoved,
                tagOutcome,
                build.labels,
                build.submittedBy,
                build.created,
                build.revision,
                targets);
    }

    private Target view(TargetEntity target, @Nullable String waitingFor) {
        CompilePlan plan = target.plan;
        Optional<JobResult.Compiled> compiled = Optional.ofNullable(target.compiled);
        List<String> warnings = new ArrayList<>(plan.warnings());
        Optional.ofNullable(target.imported).ifPresent(result -> warnings.addAll(result.warnings()));
        compiled.ifPresent(result -> warnings.addAll(result.warnings()));
        List<Evidence> evidence = validations.evidence(target);
        return new Target(
                target.id,
                target.module,
                target.chip,
                target.toolchain,
                plan.arguments(),
                plan.flags().stream().map(Flag::origin).toList(),
                target.state,
                target.level,
                evidence.stream()
                        .filter(tried -> tried.device().kind().decides())
                        .reduce((earlier, later) -> later)
                        .flatMap(Evidence::weakestReference)
                        .orElse(null),
                target.cached,
                compiled.map(result -> result.vmfb().sha256()).orElse(null),
                compiled.map(result -> result.vmfb().size()).orElse(null),
                target.diagnosis,
                target.repair,
                target.state.lost() ? offers.of(target) : List.of(),
                waitingFor,
                target.cacheMiss,
                plan.notes(),
                warnings,
                evidence,
                requireNonNullElse(target.speed, List.of()),
                target.compileMillis,
                target.bundleId,
                target.since);
    }
}
