package dev.gfxkiln.server.fleet;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.queue.Tasks;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.jspecify.annotations.Nullable;

/** The fleet as operators and autoscalers see it. */
@Path("/api/v1")
@Requires(Role.ADMIN)
public class FleetResource {
    private final Fleet fleet;
    private final Tasks tasks;
    private final Caller caller;

    FleetResource(Fleet fleet, Tasks tasks, Caller caller) {
        this.fleet = fleet;
        this.tasks = tasks;
        this.caller = caller;
    }

    public record Depth(long depth) {}

    @GET
    @Path("/workers")
    @Requires(Role.READ)
    @Operation(summary = "List the workers and their devices")
    public Page<WorkerStatus> list(@BeanParam Paging paging) {
        return fleet.list(paging);
    }

    @GET
    @Path("/queue/depth")
    @Requires({Role.READ, Role.WORKER})
    @Operation(
            summary = "Count the tasks that wait or run: validations for a chip or, with no chip, all that need no"
                    + " device")
    public Depth depth(@QueryParam("chip") @Nullable String chip) {
        if (chip == null) {
            return new Depth(tasks.depth(tasks.queues(false)));
        }
        Chip pool = ChipCatalog.standard().parse(chip);
        return new Depth(tasks.depth(tasks.queues(true).stream()
                .filter(queue -> Capacity.serves(pool, ChipCatalog.standard().parse(queue)))
                .toList()));
    }

    @PUT
    @Path("/workers/{name}/drain")
    @Operation(summary = "Let a worker finish what it has, and give it nothing more")
    public WorkerStatus drain(@PathParam("name") String name, @QueryParam("reason") @Nullable String reason) {
        return fleet.drain(name, true, reason, caller.name());
    }

    @DELETE
    @Path("/workers/{name}/drain")
    @Operation(summary = "Give a drained worker tasks again")
    public WorkerStatus resume(@PathParam("name") String name) {
        return fleet.drain(name, false, null, caller.name());
    }

    @PUT
    @Path("/workers/{name}/quarantine")
    @Operation(summary = "Give a device no more tasks")
    public WorkerStatus quarantine(
            @PathParam("name") String name, @QueryParam("device") @DefaultValue("") String device) {
        return fleet.quarantine(name, device, false, caller.name());
    }

    @DELETE
    @Path("/workers/{name}/quarantine")
    @Operation(summary = "Release a device from quarantine")
    public WorkerStatus release(@PathParam("name") String name, @QueryParam("device") @DefaultValue("") String device) {
        return fleet.quarantine(name, device, true, caller.name());
    }

    @PUT
    @Path("/workers/{name}/self-test")
    @Operation(summary = "Have a device tested again. Its selfTestAsked is null once that is done")
    public WorkerStatus selfTest(
            @PathParam("name") String name, @QueryParam("device") @DefaultValue("") String device) {
        return fleet.askForSelfTest(name, device, caller.name());
    }
}
