package dev.gfxkiln.server.triage;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.triage.FailureGroup;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.jspecify.annotations.Nullable;

@Path("/api/v1/failures")
@Requires(Role.BUILD)
public class FailureResource {
    private final FailureGroups groups;
    private final Caller caller;

    FailureResource(FailureGroups groups, Caller caller) {
        this.groups = groups;
        this.caller = caller;
    }

    @GET
    @Operation(summary = "List failure groups, the most recently seen first")
    public Page<FailureGroup> list(
            @QueryParam("chip") @Nullable String chip,
            @QueryParam("toolchain") @Nullable String toolchain,
            @QueryParam("owner") @Nullable String owner,
            @QueryParam("state") @Nullable String state,
            @QueryParam("since") @Nullable String since,
            @QueryParam("until") @Nullable String until,
            @BeanParam Paging paging) {
        return groups.list(FailureFilter.parse(chip, toolchain, owner, state, since, until), paging);
    }

    @GET
    @Path("/{signature}")
    @Operation(summary = "Show a failure group")
    public FailureGroup get(@PathParam("signature") String signature) {
        return groups.get(signature);
    }

    @GET
    @Path("/{signature}/occurrences")
    @Operation(summary = "List a group's failures, newest first")
    public Page<FailureGroup.Occurrence> occurrences(
            @PathParam("signature") String signature, @BeanParam Paging paging) {
        return groups.occurrences(signature, paging);
    }

    @GET
    @Path("/{signature}/history")
    @Operation(summary = "List a group's latest 100 changes and notes, each with its author")
    public List<AuditEntry> history(@PathParam("signature") String signature) {
        return groups.history(signature);
    }

    @PUT
    @Path("/{signature}/state")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Acknowledge a group, mark it fixed, or open it again")
    public FailureGroup change(@PathParam("signature") String signature, FailureGroup.Change change) {
        return groups.change(signature, change, caller.name());
    }
}
