package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.bundle.Model;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TaggedModel;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.storage.Downloads;
import jakarta.transaction.Transactional;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.jspecify.annotations.Nullable;

@Path("/api/v1/models")
@Requires(Role.READ)
public class ModelResource {
    private final Models models;
    private final Tags tags;

    private final Resolver resolver;
    private final Downloads downloads;
    private final Caller caller;

    ModelResource(Models models, Resolver resolver, Downloads downloads, Caller caller, Tags tags) {
        this.models = models;

        this.resolver = resolver;
        this.downloads = downloads;
        this.caller = caller;
        this.tags = tags;
    }

    @GET
    @Operation(summary = "List the models, with their tags")
    public Page<Model> list(@BeanParam Paging paging) {
        return models.list(paging);
    }

    @GET
    @Path("/{name}")
    @Operation(summary = "Get a model's tags")
    public Model get(@PathParam("name") String name) {
        return models.get(name);
    }

    @PUT
    @Path("/{name}/tags/{tag}")
    @Requires(Role.BUILD)
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Point a tag at a version. A protected tag refuses one that falls short, with the gaps")
    public TaggedModel tag(@PathParam("name") String name, @PathParam("tag") String tag, TagMove.Request move) {
        return tags.moveByHand(name, tag, move, caller.token());
    }

    @PUT
    @Path("/{name}/pins/{version}")
    @Requires(Role.BUILD)
    @Transactional
    @Operation(summary = "Keep a version whatever its age")
    public void pin(@PathParam("name") String name, @PathParam("version") String version) {
        caller.audit("version.pin", name + ":" + models.pin(name, version, true));
    }

    @DELETE
    @Path("/{name}/pins/{version}")
    @Requires(Role.ADMIN)
    @Transactional
    @Operation(summary = "Let retention apply to a version again")
    public void unpin(@PathParam("name") String name, @PathParam("version") String version) {
        caller.audit("version.unpin", name + ":" + models.pin(name, version, false));
    }

    @GET
    @Path("/{name}/{version}/{chip}/{file:.+}")
    @Produces(MediaType.WILDCARD)
    @Operation(
            summary = "Download one file of the bundle that fits a chip: manifest.json, attestations.json, or any that"
                    + " the manifest names")
    public Response file(
            @PathParam("name") String name,
            @PathParam("version") String version,
            @PathParam("chip") String chip,
            @PathParam("file") String file,
            @BeanParam FitQuery fit,
            @HeaderParam("Range") @Nullable String range) {
        Bundle bundle = resolver.resolve(fit.request(name, version, chip)).bundle();
        if (file.equals(Manifest.ATTESTATIONS_FILE)) {
            return Response.ok(bundle.attestations(), MediaType.APPLICATION_JSON)
                    .build();
        }
        Map<String, String> files = new TreeMap<>(Map.of(Manifest.FILE, requireNonNull(bundle.manifestSha256())));
        Json.read(requireNonNull(BundleEntity.require(bundle.id()).manifest), Manifest.class)
                .contents()
                .forEach(blob -> files.put(blob.name(), blob.sha256()));
        String sha256 = files.get(file);
        if (sha256 == null) {
            throw Failure.notFound(
                    "The bundle has no file '" + file + "'. It has " + String.join(", ", files.keySet()) + ".");
        }
        return downloads
                .respond(sha256, range)
                .header("Gfxkiln-Version", bundle.version())
                .header("Gfxkiln-Runtime", bundle.toolchain())
                .header("Gfxkiln-Level", requireNonNull(bundle.level()).word())
                .header(HttpHeaders.CACHE_CONTROL, "no-cache")
                .build();
    }
}
