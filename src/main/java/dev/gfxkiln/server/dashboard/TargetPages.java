package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.TaskLogs;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.triage.Reproducers;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A target's log and downloads. The API has them too, but takes no cookie. */
@Path(Routes.HOME + "/targets")
@Requires(Role.BUILD)
public class TargetPages {
    private final Views views;
    private final Sql sql;
    private final Waits waits;
    private final TaskLogs logs;
    private final Reproducers reproducers;

    TargetPages(Views views, Sql sql, Waits waits, TaskLogs logs, Reproducers reproducers) {
        this.views = views;
        this.sql = sql;
        this.waits = waits;
        this.logs = logs;
        this.reproducers = reproducers;
    }

    @GET
    @Path("/{id}/log")
    @Produces(Views.HTML)
    public String log(@PathParam("id") long id, @QueryParam("before") @Nullable Long before) {
        TargetEntity target = sql.transaction(() -> TargetEntity.require(id));
        return views.of("log")
                .data("id", id)
                .data("buildId", target.buildId)
                .data("subject", target.module + " for " + target.chip)
                .data("following", before == null)
                .data("log", LogWindow.of(sql, logs, waits.taskIds(id), before))
                .render();
    }

    @GET
    @Path("/{id}/log.txt")
    @Produces("text/plain;charset=UTF-8")
    public Response wholeLog(@PathParam("id") long id) {
        List<Long> tasks = waits.taskIds(sql.transaction(() -> TargetEntity.require(id)).id);
        StreamingOutput body = out -> logs.copy(tasks, 0, out);
        return Response.ok(body)
                .header(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"target-" + id + ".log\"")
                .build();
    }

    @GET
    @Path("/{id}/reproducer")
    public Response reproducer(@PathParam("id") long id) {
        return reproducers.download(id, false);
    }

    @GET
    @Path("/{id}/bug-report")
    @Produces(Views.HTML)
    public String bugReport(@PathParam("id") long id) {
        return views.of("report")
                .data("id", id)
                .data("report", reproducers.bugReport(id, false))
                .data("buildId", sql.transaction(() -> TargetEntity.require(id).buildId))
                .render();
    }
}
