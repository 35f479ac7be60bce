package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Miss;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponseSchema;
import org.jspecify.annotations.Nullable;

@Path("/api/v1")
@Requires(Role.READ)
public class BundleResource {
    private final RecentAnswers answers;
    private final Models models;
    private final Signer signer;
    private final Misses misses;

    BundleResource(RecentAnswers answers, Models models, Signer signer, Misses misses) {
        this.answers = answers;
        this.models = models;
        this.signer = signer;
        this.misses = misses;
    }

    @POST
    @Path("/resolve")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(
            summary =
                    "Find the best bundle for a chip or a device report. A miss lists every candidate with its reason")
    @Produces(MediaType.APPLICATION_JSON)
    @APIResponseSchema(Resolution.class)
    public Response resolve(ResolveRequest request) {
        return Response.ok(answers.resolve(request).json()).build();
    }

    @GET
    @Path("/resolve")
    @Operation(summary = "Find the best bundle for a chip, with an ETag for caches")
    @Produces(MediaType.APPLICATION_JSON)
    @APIResponseSchema(Resolution.class)
    public Response resolveByUrl(
            @QueryParam("name") @DefaultValue("") String name,
            @QueryParam("version") @Nullable String version,
            @QueryParam("chip") @Nullable String chip,
            @BeanParam FitQuery fit,
            @HeaderParam(HttpHeaders.IF_NONE_MATCH) @Nullable String known) {
        RecentAnswers.Answer answer = answers.resolve(fit.request(name, version, chip));
        String tag = '"' + answer.sha256() + '"';
        Response.ResponseBuilder response =
                known != null && known.contains(tag) ? Response.notModified() : Response.ok(answer.json());
        return response.header(HttpHeaders.ETAG, tag)
                .header(HttpHeaders.CACHE_CONTROL, "no-cache")
                .build();
    }

    @GET
    @Path("/bundles")
    @Operation(summary = "List bundles, newest first. version may be a tag")
    public Page<Bundle> list(
            @QueryParam("name") @Nullable String name,
            @QueryParam("version") @Nullable String version,
            @BeanParam Paging paging) {
        Map<String, Object> values = new HashMap<>(Map.of("before", paging.before()));
        String filter = "replaced = false and id < :before";
        if (name != null) {
            filter += " and name = :name";
            values.put("name", name);
        }
        if (version != null) {
            filter += " and version = :version";
            values.put("version", name == null ? version : models.settle(name, version));
        }
        List<BundleEntity> bundles = BundleEntity.<BundleEntity>find(filter + " order by id desc", values)
                .page(0, paging.fetch())
                .list();
        return paging.page(bundles, bundle -> bundle.id, BundleEntity::view);
    }

    @GET
    @Path("/bundles/{id}")
    @Operation(summary = "Get a bundle, with its signed statements if it is served")
    public Bundle get(@PathParam("id") long id) {
        BundleEntity bundle = BundleEntity.require(id);
        return bundle.view().with(signer.attest(bundle));
    }

    @GET
    @Path("/keys")
    @Operation(summary = "List the public keys that bundles are signed with")
    public List<VerificationKey> keys() {
        return signer.publicKeys();
    }

    @GET
    @Path("/misses")
    @Operation(summary = "List what fetches have asked for and would still not find, the 100 most frequent")
    public List<Miss> misses() {
        return misses.list();
    }
}
