package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.triage.Bisection;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.build.Builds;
import dev.gfxkiln.server.build.ReaderView;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.pipeline.Inspector;
import dev.gfxkiln.server.queue.TaskLogs;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.triage.Bisections;
import dev.gfxkiln.server.triage.Reductions;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/builds")
@Produces(Views.HTML)
public class BuildPages {
    private static final int PAGE = 30;

    private final Views views;
    private final Sql sql;
    private final BuildRows rows;
    private final Builds builds;

    private final Waits waits;
    private final Inspector inspector;
    private final TaskLogs logs;
    private final Reductions reductions;
    private final Bisections bisections;

    private final Caller caller;

    BuildPages(
            Views views,
            Sql sql,
            BuildRows rows,
            Builds builds,
            Waits waits,
            Inspector inspector,
            TaskLogs logs,
            Reductions reductions,
            Bisections bisections,
            Caller caller) {

        this.views = views;
        this.sql = sql;
        this.rows = rows;
        this.builds = builds;

        this.waits = waits;
        this.inspector = inspector;
        this.logs = logs;
        this.reductions = reductions;
        this.bisections = bisections;
        this.caller = caller;
    }

    @GET
    @Requires(Role.READ)
    public String list(
            @QueryParam("name") @DefaultValue("") String name,
            @QueryParam("state") @DefaultValue("") String state,
            @QueryParam("held") @DefaultValue("") String held,
            @QueryParam("cursor") @Nullable String cursor) {
        Paging paging = new Paging(cursor, PAGE);
        BuildState wanted = state.isBlank() ? null : Word.parse(BuildState.class, state);
        return views.of("builds")
                .data(
                        "builds",
                        held.isBlank() ? rows.list(Routes.given(name), wanted, paging) : rows.heldFor(held, paging))
                .data("byId", rows.withId(name))
                .data("name", name.strip())
                .data("state", wanted == null ? "" : wanted.word())
                .data("states", List.of(BuildState.values()))
                .data("held", held)
                .render();
    }

    /** A build with one of its targets in detail: the one asked for, by id or by bundle, or else the first that went wrong. */
    @GET
    @Path("/{id}")
    @Requires(Role.READ)
    public String show(
            @PathParam("id") String id,
            @QueryParam("target") @Nullable Long targetId,
            @QueryParam("bundle") @Nullable Long bundleId,
            @QueryParam("kernels") @DefaultValue("") String kernels) {
        Build build = ReaderView.of(builds.get(id), caller.token());
        boolean maySeeSources = caller.token().allows(Role.BUILD);
        Target target = build.targets().stream()
                .filter(candidate -> targetId == null || targetId == candidate.id())
                .filter(candidate -> bundleId == null || bundleId == candidate.bundleId())
                .min(Comparator.comparing(candidate -> candidate.diagnosis() == null))
                .orElseThrow(() -> Failure.notFound("Build " + id + " has no such target."));
        List<Long> tasks = waits.taskIds(target.id());
        Bisection bisection = maySeeSources ? bisections.ofTarget(target.id()).orElse(null) : null;
        Diagnosis diagnosis = target.diagnosis();
        boolean stopped = sql.exists("SELECT 1 FROM target WHERE build_id = ? AND stopped AND state = 'HELD'", id);
        return views.of("build")
                .data("build", build)
                .data(
                        "label",
                        BuildLabel.of(
                                build.state(),
                                build.targets().stream().map(Target::state).toList(),
                                stopped))
                .data(
                        "bundle",
                        sql.transaction(
                                () -> BundleEntity.require(target.bundleId()).view()))
                .data("target", target)
                .data(
                        "cancellable",
                        !stopped
                                && build.targets().stream()
                                        .anyMatch(one -> !one.state().lost() && one.state() != TargetState.PUBLISHED))
                .data(
                        "retriable",
                        stopped
                                || build.targets().stream()
                                        .anyMatch(one -> one.state().lost() && one.state() != TargetState.REVOKED))
                .data(
                        "flags",
                        IntStream.range(0, target.flags().size())
                                .mapToObj(i -> new Flag(
                                        target.flags().get(i), target.origins().get(i)))
                                .toList())
                .data("group", diagnosis != null && maySeeSources ? groupOf(target) : null)
                .data("timeline", Timeline.of(sql, target.id(), tasks))
                .data("log", maySeeSources ? LogWindow.of(sql, logs, tasks, null) : null)
                .data(
                        "kernels",
                        inspector
                                .jsonOfTarget(target.id())
                                .map(json -> Kernels.of(json, kernels.equals("all")))
                                .orElse(null))
                .data("reproducible", maySeeSources && reductions.reproducible(target.id()))
                .data("reduction", maySeeSources ? reductions.get(target.id()).orElse(null) : null)
                .data("bisection", bisection)
                .data(
                        "bisected",
                        maySeeSources ? bisections.lastResult(target.id(), null).orElse(null) : null)
                .data("bisectionLog", bisection == null ? null : LogWindow.endOf(bisections.log(id, target.id())))
                .render();
    }

    /** Null for a target that has a diagnosis but did not fail, as when its bundle was revoked by hand. */
    private @Nullable String groupOf(Target target) {
        return sql.first(
                        String.class,
                        "SELECT signature FROM failure WHERE target_id = ? ORDER BY at DESC LIMIT 1",
                        target.id())
                .orElse(null);
    }
}
