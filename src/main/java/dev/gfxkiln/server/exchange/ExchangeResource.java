package dev.gfxkiln.server.exchange;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.distribution.ImportRequest;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.api.distribution.Mirror;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1")
@Requires(Role.ADMIN)
public class ExchangeResource {
    private final Indexes indexes;
    private final Imports imports;
    private final Mirrors mirrors;
    private final Caller caller;

    ExchangeResource(Indexes indexes, Imports imports, Mirrors mirrors, Caller caller) {
        this.indexes = indexes;
        this.imports = imports;
        this.mirrors = mirrors;
        this.caller = caller;
    }

    @POST
    @Path("/indexes")
    @Requires(Role.BUILD)
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Get the signed index for an export")
    public IndexRequest.Answer index(IndexRequest request) {
        IndexRequest.Answer answer = indexes.issue(request);
        caller.audit("index.sign", request.name() + ":" + answer.version());
        return answer;
    }

    @POST
    @Path("/imports")
    @Requires(Role.BUILD)
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Import one bundle of an export, or apply its index's revocations and tags")
    public ImportRequest.Answer take(ImportRequest request) throws IOException {
        return imports.take(request, caller.token());
    }

    @GET
    @Path("/mirrors")
    @Requires(Role.BUILD)
    @Operation(summary = "List the mirrors, with their lag and their failures")
    public List<Mirror> mirrors() {
        return mirrors.list();
    }

    @POST
    @Path("/mirrors")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Keep a tag in step with a registry")
    public Mirror add(Mirror.Request request) {
        return mirrors.add(request, caller.name());
    }

    @POST
    @Path("/mirrors/{id}/sync")
    @Operation(summary = "Export a mirror now")
    public void sync(@PathParam("id") long id) {
        mirrors.syncNow(id);
    }

    @DELETE
    @Path("/mirrors/{id}")
    @Operation(summary = "Stop mirroring")
    public void remove(@PathParam("id") long id) {
        mirrors.remove(id, caller.name());
    }
}
