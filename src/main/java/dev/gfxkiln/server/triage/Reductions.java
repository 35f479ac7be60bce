package dev.gfxkiln.server.triage;

import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.triage.Reduction;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import dev.gfxkiln.server.pipeline.Reconciler;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.search.DivergenceSearch;
import dev.gfxkiln.server.search.ReductionSearch;
import dev.gfxkiln.server.search.Search;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.search.Smaller;
import dev.gfxkiln.server.state.TargetEntity;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Has a target's failure cut down, and gives the smallest form of it that is known. */
@Singleton
public class Reductions {
    private static final String MISSED = """
        SELECT target.build_id, build.request, module, plan, imported, target.diagnosis, task.job, task.result
        FROM target JOIN build ON build.id = target.build_id
        JOIN task_wait ON waiter = target.id AND role = ? JOIN task ON task.id = task_id
        WHERE target.id = ? AND NOT from_export AND target.state IN ('REJECTED', 'REVOKED') AND target.diagnosis IS NOT NULL AND task.result IS NOT NULL\
        """;

    private final Sql sql;
    private final Searches searches;
    private final Reconciler reconciler;
    private final OnlineWorkers workers;

    Reductions(Sql sql, Searches searches, Reconciler reconciler, OnlineWorkers workers) {
        this.workers = workers;
        this.sql = sql;
        this.searches = searches;
        this.reconciler = reconciler;
    }

    /**
     * A failure as somebody else can repeat it.
     *
     * @param miss null for a compile that fails
     * @param reduction what cutting it down found, if that has ended
     */
    record Case(
            Job.Compile compile,
            Smaller.@Nullable Miss miss,
            Diagnosis diagnosis,
            @Nullable String reduction) {}

    private record Missed(
            String buildId,
            BuildRequest request,
            String module,
            CompilePlan plan,
            JobResult.@Nullable Imported imported,
            Diagnosis diagnosis,
            Job job,
            JobResult result) {
        Optional<Smaller.Miss> miss() {
            return Smaller.Miss.of((Job.Validate) job, ((JobResult.Validated) result).evidence());
        }

        /** The task's own may be that of another build with the same bytes. */
        Job.Compile compile() {
            return Job.Compile.of(plan, imported == null ? plan.source() : imported.mlir());
        }
    }

    /** Whether the target's compile failed or its numbers were wrong. */
    public boolean reproducible(long targetId) {
        return FailedCompile.find(sql, targetId).isPresent() || ran(targetId);
    }

    /** Whether it was the numbers, which no bisection is for. */
    public boolean ran(long targetId) {
        return missed(targetId).isPresent();
    }

    /** Starts it, unless it runs or is done. Call it outside a transaction. */
    public Reduction start(long targetId, String actor) {
        Optional<Missed> missed = missed(targetId);
        Optional<Search> wanted = missed.isPresent()
                ? divergence(missed.get())
                : Optional.of(new ReductionSearch(
                        new ReduceJob(FailedCompile.ofTarget(sql, targetId).job())));
        if (wanted.isEmpty()) {
            return new Reduction(true, false, "Only an ONNX model's wrong numbers are traced to a node.", null);
        }
        String buildId = sql.strings("SELECT build_id FROM target WHERE id = ?", targetId)
                .get(0);
        reconciler.reconcileSearch(sql.transaction(() -> {
            sql.lock("reduce:" + targetId);
            return searches.latest(targetId, ReductionSearch.KIND)
                    .filter(row -> row.request().equals(wanted.get())
                            && (row.state().pending() || row.state() == TaskState.DONE))
                    .map(Searches.Row::id)
                    .orElseGet(() -> searches.start(
                            wanted.get(), targetId, new Requester(actor, buildId, Requester.BACKGROUND, false)));
        }));
        return get(targetId).orElseThrow();
    }

    public Optional<Reduction> get(long targetId) {
        return searches.latest(targetId, ReductionSearch.KIND).map(row -> {
            Diagnosis failure = row.diagnosis();
            return smaller(row)
                    .map(found -> new Reduction(true, found.compile() != null, found.summary(), null))
                    .orElse(new Reduction(
                            !row.state().pending(),
                            false,
                            failure != null
                                    ? "It could not be cut down: " + failure.summary()
                                    : row.state().pending()
                                            ? "It is being cut down, behind every build."
                                            : "Cutting it down was cancelled.",
                            row.state().pending() ? lacking(row) : null));
        });
    }

    private @Nullable String lacking(Searches.Row search) {
        Capacity capacity = workers.take();
        return searches.tasks(search.id()).values().stream()
                .filter(task -> task.state() == TaskState.QUEUED)
                .flatMap(task -> task.onDevice()
                        ? Stream.of(capacity.forValidation(task.queue(), task))
                                .filter(outlook -> outlook.prospect() == Capacity.Prospect.NONE)
                                .map(Capacity.Outlook::reason)
                        : capacity.lacking(task.queue()).stream())
                .findFirst()
                .orElse(null);
    }

    /** @param whole the model as it was built, even if something smaller is known */
    Case of(long targetId, boolean whole) {
        Case built = missed(targetId)
                .map(missed -> new Case(missed.compile(), missed.miss().orElseThrow(), missed.diagnosis(), null))
                .orElseGet(() -> {
                    FailedCompile failed = FailedCompile.ofTarget(sql, targetId);
                    return new Case(failed.job(), null, failed.diagnosis(), null);
                });
        return searches.latest(targetId, ReductionSearch.KIND)
                .filter(row -> !whole && (row.request() instanceof DivergenceSearch) == (built.miss() != null))
                .flatMap(Reductions::smaller)
                .map(found -> found.compile() == null
                        ? new Case(built.compile(), built.miss(), built.diagnosis(), found.summary())
                        : new Case(found.compile(), found.miss(), built.diagnosis(), found.summary()))
                .orElse(built);
    }

    private Optional<Missed> missed(long targetId) {
        return sql.first(Missed.class, MISSED, TargetEntity.VALIDATE, targetId)
                .filter(missed -> missed.miss().isPresent());
    }

    /** With weights of the spec's own, the ONNX file is no longer the model that was built. */
    private static Optional<Search> divergence(Missed missed) {
        return missed.request().modules().stream()
                .filter(module -> module.name().equals(missed.module())
                        && module.weights().isEmpty())
                .filter(module -> missed.plan().source().extension().equals("onnx"))
                .findFirst()
                .map(module -> new DivergenceSearch(
                        missed.plan().source(),
                        module.onnxOptions(),
                        missed.compile(),
                        missed.miss().orElseThrow().check()));
    }

    private static Optional<Smaller> smaller(Searches.Row row) {
        return Optional.ofNullable(row.result()).map(json -> Json.read(json, Smaller.class));
    }
}
