package dev.gfxkiln.server.build;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1")
@Requires(Role.ADMIN)
public class RevocationResource {
    private final BuildActions actions;
    private final Caller caller;

    RevocationResource(BuildActions actions, Caller caller) {
        this.actions = actions;
        this.caller = caller;
    }

    public record Revocation(String reason) {}

    @POST
    @Path("/bundles/{id}/revoke")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Stop serving a bundle. Whoever asks for it is told the reason")
    public Bundle revoke(@PathParam("id") long id, Revocation revocation) {
        return actions.revoke(id, revocation.reason(), caller.name());
    }

    @POST
    @Path("/bundles/{id}/lift")
    @Operation(summary = "Lift a bundle's revocation or rejection")
    public Bundle lift(@PathParam("id") long id) {
        return actions.lift(id, caller.name());
    }

    @POST
    @Path("/bundles/{id}/revalidate")
    @Operation(summary = "Validate a published bundle again. A failure revokes it")
    public Bundle revalidate(@PathParam("id") long id) {
        return actions.revalidate(id, caller.name());
    }
}
