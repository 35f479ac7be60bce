package dev.gfxkiln.server.triage;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.triage.Reduction;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.Response;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1/targets/{id}")
@Requires(Role.BUILD)
public class ReproducerResource {
    private final Reproducers reproducers;
    private final Reductions reductions;
    private final Caller caller;

    ReproducerResource(Reproducers reproducers, Reductions reductions, Caller caller) {
        this.reproducers = reproducers;
        this.reductions = reductions;
        this.caller = caller;
    }

    @POST
    @Path("/reduction")
    @Operation(summary = "Have a target's failure cut down, unless that has begun")
    public Reduction reduce(@PathParam("id") long id) {
        return reductions.start(id, caller.name());
    }

    @GET
    @Path("/reduction")
    @Operation(summary = "Show how the cutting down of a target's failure stands")
    public Reduction reduction(@PathParam("id") long id) {
        return reductions
                .get(id)
                .orElseThrow(() ->
                        Failure.notFound("Target " + id + " has not been cut down. `gfxkiln reproducer` starts that."));
    }

    @GET
    @Path("/reproducer")
    @Produces("application/zip")
    @Operation(summary = "Download a failure's source, data and script, cut down if that has been done")
    public Response reproducer(@PathParam("id") long id, @QueryParam("whole") boolean whole) {
        return reproducers.download(id, whole);
    }

    @GET
    @Path("/bug-report")
    @Produces("text/plain;charset=UTF-8")
    @Operation(summary = "Get a failure as Markdown for an IREE bug report")
    public String bugReport(@PathParam("id") long id, @QueryParam("whole") boolean whole) {
        return reproducers.bugReport(id, whole);
    }
}
