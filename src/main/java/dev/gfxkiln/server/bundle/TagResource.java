package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TagRules;
import dev.gfxkiln.api.bundle.TaggedModel;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1")
public class TagResource {
    private final Tags tags;
    private final TagProtections protections;
    private final Caller caller;

    TagResource(Tags tags, TagProtections protections, Caller caller) {
        this.tags = tags;
        this.protections = protections;
        this.caller = caller;
    }

    @GET
    @Path("/protections")
    @Requires(Role.READ)
    @Operation(summary = "List the protected tags, with what each requires")
    public List<TagRules.Protected> list() {
        return protections.list(null);
    }

    @PUT
    @Path("/protections/{name}/{tag}")
    @Requires(Role.ADMIN)
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Say what a version must have before a tag moves to it. The name * is every model")
    public TagRules.Protected protect(@PathParam("name") String name, @PathParam("tag") String tag, TagRules rules) {
        return protections.protect(name, tag, rules, caller.name());
    }

    @DELETE
    @Path("/protections/{name}/{tag}")
    @Requires(Role.ADMIN)
    @Operation(summary = "Let a tag move freely again")
    public void remove(@PathParam("name") String name, @PathParam("tag") String tag) {
        protections.remove(name, tag, caller.name());
    }

    @GET
    @Path("/tags/{name}/{tag}/history")
    @Requires(Role.READ)
    @Operation(summary = "List a tag's moves, newest first")
    public Page<TagMove> history(
            @PathParam("name") String name, @PathParam("tag") String tag, @BeanParam Paging paging) {
        return tags.history(name, tag, paging);
    }

    @POST
    @Path("/tags/{name}/{tag}/rollback")
    @Requires(Role.BUILD)
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Undo a tag's latest move")
    public TaggedModel rollBack(
            @PathParam("name") String name, @PathParam("tag") String tag, TagMove.Rollback request) {
        return tags.rollBack(name, tag, request, caller.token());
    }
}
