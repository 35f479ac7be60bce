package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Fleet;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.metrics.Queues;
import dev.gfxkiln.server.metrics.Tallies;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.FormParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/workers")
@Produces(Views.HTML)
public class FleetPage {
    private static final int PAGE = 25;

    private final Views views;
    private final Sql sql;
    private final Fleet fleet;
    private final Tallies tallies;
    private final Queues queues;
    private final Caller caller;
    private final StaleActions stale;

    FleetPage(Views views, Sql sql, Fleet fleet, Tallies tallies, Queues queues, Caller caller, StaleActions stale) {
        this.views = views;
        this.sql = sql;
        this.fleet = fleet;
        this.tallies = tallies;
        this.queues = queues;
        this.caller = caller;
        this.stale = stale;
    }

    public record Running(String worker, String phase, String buildId, String model, Instant started) {}

    public record Card(WorkerStatus worker, List<Running> tasks) {}

    @GET
    @Requires(Role.READ)
    public String list(@QueryParam("cursor") @Nullable String cursor) {
        Page<WorkerStatus> page = fleet.list(new Paging(cursor, PAGE));
        List<Running> running = sql.list(
                Running.class,
                """
                SELECT worker, phase, build_id, started_at AS started,
                    coalesce((SELECT name FROM build WHERE id = build_id), build_id) AS model
                FROM task WHERE state = 'RUNNING' AND worker = ANY (?) ORDER BY id\
                """,
                page.items().stream().map(WorkerStatus::name).toList());
        return views.of("workers")
                .data(
                        "cards",
                        page.items().stream()
                                .sorted(Comparator.comparing(worker -> !worker.online()))
                                .map(worker -> new Card(
                                        worker,
                                        running.stream()
                                                .filter(task -> task.worker().equals(worker.name()))
                                                .toList()))
                                .toList())
                .data(
                        "queues",
                        queues.all(tallies.totals()).stream()
                                .filter(queue -> queue.waiting() + queue.running() + queue.held() > 0)
                                .toList())
                .data("next", page.next())
                .render();
    }

    @POST
    @Path("/{name}/drain")
    @Requires(Role.ADMIN)
    @Produces(Routes.MESSAGE)
    @Consumes(MediaType.APPLICATION_FORM_URLENCODED)
    public String drain(
            @PathParam("name") String name,
            @QueryParam("undo") boolean undo,
            @FormParam("reason") @Nullable String reason) {
        stale.refuse("worker", name);
        fleet.drain(name, !undo, Routes.given(reason), caller.name());
        return name + (undo ? " takes tasks again." : " takes no more tasks.");
    }

    @POST
    @Path("/{name}/quarantine")
    @Requires(Role.ADMIN)
    @Produces(Routes.MESSAGE)
    public String quarantine(
            @PathParam("name") String name,
            @QueryParam("device") @DefaultValue("") String device,
            @QueryParam("undo") boolean undo) {
        stale.refuse("device", Fleet.key(name, device));
        fleet.quarantine(name, device, undo, caller.name());
        return device + (undo ? " is released." : " is quarantined.");
    }

    @POST
    @Path("/{name}/self-test")
    @Requires(Role.ADMIN)
    @Produces(Routes.MESSAGE)
    public String selfTest(@PathParam("name") String name, @QueryParam("device") @DefaultValue("") String device) {
        fleet.askForSelfTest(name, device, caller.name());
        return device + " is tested once it is free.";
    }
}
