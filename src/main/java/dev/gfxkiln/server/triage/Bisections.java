package dev.gfxkiln.server.triage;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.triage.BisectRequest;
import dev.gfxkiln.api.triage.Bisection;
import dev.gfxkiln.bisect.BisectAdvice;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.Reconciler;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.search.BisectionSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.toolchain.Toolchains;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts bisections of failed compiles, and tells how they stand. */
@Singleton
public class Bisections {
    private final Sql sql;
    private final Searches searches;
    private final Reconciler reconciler;
    private final Notifications notifications;
    private final Toolchains toolchains;
    private final Blobs blobs;
    private final Audit audit;

    Bisections(
            Sql sql,
            Searches searches,
            Reconciler reconciler,
            Notifications notifications,
            Toolchains toolchains,
            Blobs blobs,
            Audit audit) {
        this.sql = sql;
        this.searches = searches;
        this.reconciler = reconciler;
        this.notifications = notifications;
        this.toolchains = toolchains;
        this.blobs = blobs;
        this.audit = audit;
    }

    /** Starts a bisection, or joins an equal one.  Call it outside a transaction. */
    public Bisection start(String buildId, BisectRequest request, String actor) {
        FailedCompile failed = FailedCompile.ofBuild(sql, buildId, request.target());
        Stream.concat(Stream.of(failed.job().source()), failed.job().attachments().stream())
                .forEach(blobs::require);
        BisectionSearch search = new BisectionSearch(
                failed.job(),
                List.of(),
                requireNonNullElse(request.maxCompiles(), BisectRequest.DEFAULT_COMPILES),
                requireNonNullElse(request.maxSeconds(), BisectRequest.DEFAULT_SECONDS),
                List.of(),
                versions(request, failed));
        reconciler.reconcileSearch(sql.transaction(() -> {
            sql.lock("bisect:" + failed.targetId());
            Optional<Searches.Row> earlier = searches.latest(failed.targetId(), BisectionSearch.KIND);
            Optional<Searches.Row> equal = earlier.filter(row -> search.asksTheSame((BisectionSearch) row.request()))
                    .filter(row -> row.state().pending() || (row.state() == TaskState.DONE && !request.force()));
            if (equal.isPresent()) {
                return equal.get().id();
            }
            earlier.ifPresent(row -> searches.cancel(row.id()));
            blobs.retain(BlobOwner.BUILD, buildId, Blob.within(search));
            notifications.publish(BisectionPlanner.TOPIC);
            audit.record(actor, "bisect.start", "target " + failed.targetId());
            return searches.start(
                    search, failed.targetId(), new Requester(actor, buildId, Requester.BACKGROUND, request.force()));
        }));
        return get(buildId, failed.targetId());
    }

    public Bisection cancel(String buildId, long targetId, String actor) {
        long id = searchId(buildId, targetId);
        sql.inTransaction(() -> {
            searches.cancel(id);
            audit.record(actor, "bisect.cancel", "target " + targetId);
        });
        reconciler.reconcileSearch(id);
        return get(buildId, targetId);
    }

    public Optional<Bisection> ofTarget(long targetId) {
        return select("id = ?", targetId).stream().findFirst();
    }

    /** The latest run that ended with a result, of this target or of any that failed with this signature. */
    public Optional<Bisection> lastResult(long targetId, @Nullable String signature) {
        return sql.first(
                        Long.class,
                        "SELECT max(id) FROM search WHERE kind = ? AND state = 'DONE' AND target_id IN (SELECT ? UNION ALL SELECT target_id FROM failure WHERE signature = ?)",
                        BisectionSearch.KIND,
                        targetId,
                        signature)
                .flatMap(id -> sql.first(
                                Bisected.class,
                                "SELECT target.id, target.build_id, module, chip, plan FROM target JOIN search ON target_id = target.id WHERE search.id = ?",
                                id)
                        .flatMap(target -> searches.find(id, BisectionSearch.KIND)
                                .map(search -> describe(
                                        target,
                                        search,
                                        () -> request(target.buildId()).profileYaml() != null))));
    }

    /** The latest run on any target that failed with this signature. */
    public Optional<Bisection> ofGroup(String signature) {
        return sql.first(
                        Long.class,
                        "SELECT target_id FROM search JOIN failure USING (target_id) WHERE kind = ? AND signature = ? ORDER BY search.id DESC LIMIT 1",
                        BisectionSearch.KIND,
                        signature)
                .flatMap(this::ofTarget);
    }

    public List<Bisection> ofBuild(String buildId) {
        FailedCompile.requireBuild(sql, buildId);
        return select("build_id = ?", buildId);
    }

    public Bisection get(String buildId, long targetId) {
        return ofTarget(targetId)
                .filter(bisection -> bisection.buildId().equals(buildId))
                .orElseThrow(() -> Failure.notFound("Target " + targetId + " of build " + buildId
                        + " has not been bisected. Start with `gfxkiln bisect`."));
    }

    /** Each trial so far, with how it ended. */
    public byte[] log(String buildId, long targetId) {
        return searches.log(searchId(buildId, targetId));
    }

    private long searchId(String buildId, long targetId) {
        return searches.latest(get(buildId, targetId).targetId(), BisectionSearch.KIND)
                .orElseThrow()
                .id();
    }

    private BuildRequest request(String buildId) {
        return sql.first(BuildRequest.class, "SELECT request FROM build WHERE id = ?", buildId)
                .orElseThrow();
    }

    /** Newest first, which is the order in which a short budget is spent. */
    private List<String> versions(BisectRequest request, FailedCompile failed) {
        List<String> known = toolchains.versions();
        List<String> wanted = requireNonNullElse(request.toolchains(), known);
        for (String version : wanted) {
            if (version == null || !known.contains(version)) {
                throw Failure.badInput(
                        "There is no toolchain '" + version + "'. The server has " + String.join(", ", known) + ".");
            }
        }
        return wanted.stream()
                .distinct()
                .filter(version -> !version.equals(failed.plan().toolchain().version()))
                .sorted((a, b) -> Versions.compare(b, a))
                .toList();
    }

    private record Bisected(long id, String buildId, String module, String chip, CompilePlan plan) {}

    /** @param condition matches targets of one build */
    private List<Bisection> select(String condition, Object value) {
        List<Bisected> targets = sql.list(
                Bisected.class,
                "SELECT id, build_id, module, chip, plan FROM target WHERE " + condition
                        + " AND EXISTS (SELECT 1 FROM search WHERE target_id = target.id AND kind = ?) ORDER BY id",
                value,
                BisectionSearch.KIND);
        Supplier<Boolean> bringsProfile =
                Suppliers.memoize(() -> request(targets.get(0).buildId()).profileYaml() != null);
        return targets.stream()
                .flatMap(target -> searches
                        .latest(target.id(), BisectionSearch.KIND)
                        .map(search -> describe(target, search, bringsProfile))
                        .stream())
                .toList();
    }

    private static Optional<String> planning(BisectionSearch search) {
        int all = search.toolchains().size();
        return search.unplanned().stream()
                .findFirst()
                .map(version -> "It is getting IREE " + version + " ready ("
                        + (all - search.unplanned().size() + 1) + " of " + all
                        + "). A release that is new to the service is installed first.");
    }

    private static Bisection describe(Bisected target, Searches.Row search, Supplier<Boolean> bringsProfile) {
        BisectOutcome outcome = search.result() == null
                ? null
                : Json.read(search.result(), BisectOutcome.class).with(((BisectionSearch) search.request()).skipped());
        Diagnosis failure = search.diagnosis();
        String summary = switch (search.state()) {
            case QUEUED ->
                planning((BisectionSearch) search.request())
                        .orElse("It waits for a compile worker that no build needs.");
            case RUNNING -> "It is running. Each of its compiles waits for a worker that no build needs.";
            case DONE -> BisectAdvice.summary(requireNonNull(outcome));
            case FAILED ->
                "The bisection itself failed."
                        + (failure == null ? "" : " " + failure.summary() + " " + failure.advice());
            case CANCELLED -> "It was cancelled.";
        };
        return new Bisection(
                target.buildId(),
                target.id(),
                target.module(),
                target.chip(),
                target.plan().toolchain().version(),
                Bisection.State.valueOf(search.state().name()),
                summary,
                outcome,
                outcome == null
                        ? null
                        : BisectAdvice.proposal(outcome, target.plan(), target.module(), bringsProfile.get()),
                failure);
    }
}
