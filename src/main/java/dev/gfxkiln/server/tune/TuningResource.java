package dev.gfxkiln.server.tune;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.tune.TuneRequest;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1/tunings")
@Requires(Role.BUILD)
public class TuningResource {
    private final Tunings tunings;
    private final TuningViews views;
    private final Caller caller;

    TuningResource(Tunings tunings, TuningViews views, Caller caller) {
        this.tunings = tunings;
        this.views = views;
        this.caller = caller;
    }

    @POST
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Tune a bundle, or join its tuning")
    public Tuning start(TuneRequest request) {
        return views.get(tunings.start(request, caller.name()));
    }

    @GET
    @Path("/{id}")
    @Operation(summary = "Show a tuning, with its trials so far")
    public Tuning get(@PathParam("id") long id) {
        return views.get(id);
    }

    @POST
    @Path("/{id}/stop")
    @Operation(summary = "Stop trying candidates, and prove the best so far")
    public Tuning stop(@PathParam("id") long id) {
        tunings.stop(id, caller.name());
        return views.get(id);
    }

    @POST
    @Path("/{id}/timings")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Bring back the timings that a kit has made")
    public Tuning carry(@PathParam("id") long id, Tuning.Carried carried) {
        tunings.carry(id, carried.timings(), caller.name());
        return views.get(id);
    }
}
