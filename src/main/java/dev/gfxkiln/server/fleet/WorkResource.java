package dev.gfxkiln.server.fleet;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.Lease;
import dev.gfxkiln.api.work.WorkerOffer;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.queue.Affinity;
import dev.gfxkiln.server.queue.Leases;
import dev.gfxkiln.server.queue.Reports;
import dev.gfxkiln.server.queue.TaskLogs;
import dev.gfxkiln.server.toolchain.Toolchains;
import io.smallrye.common.annotation.Blocking;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.eclipse.microprofile.openapi.annotations.Operation;

/** The protocol that workers speak. */
@Path("/api/v1")
@Requires(Role.WORKER)
public class WorkResource {
    private static final Duration CLAIM_WAIT = Duration.ofSeconds(5);

    private final Fleet fleet;
    private final Leases leases;
    private final Reports reports;
    private final TaskLogs logs;
    private final Affinity affinity;
    private final Toolchains toolchains;
    private final Caller caller;

    WorkResource(
            Fleet fleet,
            Leases leases,
            Reports reports,
            TaskLogs logs,
            Affinity affinity,
            Toolchains toolchains,
            Caller caller) {
        this.toolchains = toolchains;
        this.fleet = fleet;
        this.leases = leases;
        this.reports = reports;
        this.logs = logs;
        this.affinity = affinity;
        this.caller = caller;
    }

    @PUT
    @Path("/workers/{name}/offer")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Say what a worker can do, and that it is alive")
    public WorkerStatus offer(@PathParam("name") String name, WorkerOffer offer) {
        return fleet.register(name, caller.token(), offer);
    }

    @DELETE
    @Path("/workers/{name}/offer")
    @Operation(summary = "Say that a worker is stopping")
    public void leave(@PathParam("name") String name) {
        fleet.leave(name, caller.token());
    }

    @POST
    @Path("/workers/{name}/offer/tested")
    @Operation(summary = "Say that a device has had the self-test that was asked for")
    public void selfTested(@PathParam("name") String name, @QueryParam("device") @DefaultValue("") String device) {
        fleet.selfTested(name, caller.token(), device);
    }

    @POST
    @Path("/workers/{name}/toolchains/{version}")
    @Operation(summary = "Get a toolchain for a worker's self-tests, stored first if it is not yet")
    public ToolchainRef toolchain(@PathParam("name") String name, @PathParam("version") String version) {
        fleet.get(name);
        return toolchains.require(version);
    }

    /** Waiting holds no thread, and nothing is leased to a worker that may have hung up meanwhile. */
    @POST
    @Path("/workers/{name}/claims")
    @Consumes(MediaType.APPLICATION_JSON)
    @Blocking
    @Operation(summary = "Lease a task. With none to give, it answers an empty list when asking again is worthwhile")
    public CompletionStage<List<Lease>> claim(@PathParam("name") String name, Lease.Claim claim) {
        CompletableFuture<Boolean> woken = affinity.nextChance(claim, CLAIM_WAIT);
        Optional<Lease> lease = fleet.claimant(name, caller.token(), claim.device())
                .flatMap(claimant -> leases.claim(claimant, claim.holds()));
        if (lease.isPresent()) {
            woken.complete(false);
        }
        return woken.thenApply(ignored -> lease.stream().toList());
    }

    @POST
    @Path("/leases/{id}/heartbeat")
    @Consumes(MediaType.APPLICATION_JSON)
    @Transactional
    @Operation(summary = "Renew a lease and add to its log. 409 means that the job must stop")
    public void heartbeat(@PathParam("id") long id, Lease.Heartbeat heartbeat) {
        logs.append(leases.renew(id, caller.name()).id(), id, heartbeat);
    }

    @POST
    @Path("/leases/{id}/report")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "End a lease with its job's result or failure, or with neither to give the task back")
    public void report(@PathParam("id") long id, Lease.Report report) {
        reports.accept(id, caller.name(), report, key -> fleet.trustedDevice(key, caller.token()));
    }
}
