package dev.gfxkiln.server.build;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import dev.gfxkiln.server.pipeline.Reconciler;
import io.smallrye.common.annotation.Blocking;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.concurrent.CompletionStage;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponseSchema;
import org.jspecify.annotations.Nullable;

@Path("/api/v1")
@Requires(Role.BUILD)
public class BuildResource {

    private final Submissions submissions;
    private final MissingBuilds missingBuilds;
    private final Reconciler reconciler;
    private final Builds builds;
    private final BuildActions actions;
    private final BuildWatchers watchers;
    private final OfferTrials offers;
    private final Caller caller;

    BuildResource(
            Submissions submissions,
            MissingBuilds missingBuilds,
            Reconciler reconciler,
            Builds builds,
            BuildActions actions,
            BuildWatchers watchers,
            OfferTrials offers,
            Caller caller) {
        this.offers = offers;
        this.submissions = submissions;
        this.missingBuilds = missingBuilds;
        this.reconciler = reconciler;
        this.builds = builds;
        this.actions = actions;
        this.watchers = watchers;
        this.caller = caller;
    }

    @POST
    @Path("/builds")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Submit a build. Its blobs must have been uploaded")
    public Build submit(BuildRequest request) {
        if (request.priority() > 0 && !caller.token().allows(Role.ADMIN)) {
            throw new Failure(
                    Failure.Kind.FORBIDDEN,
                    "A priority above 0 passes every other token's builds, so it needs the role admin.");
        }
        return started(submissions.submit(request, caller.name()));
    }

    @POST
    @Path("/build-missing")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Build an existing version for the chip and runtime that a resolve missed")
    public Build buildMissing(ResolveRequest request) {
        return started(missingBuilds.submit(request, caller.name()));
    }

    @GET
    @Path("/builds")
    @Requires(Role.READ)
    @Operation(summary = "List builds, newest first, without their targets")
    public Page<Build> list(@QueryParam("name") @Nullable String name, @BeanParam Paging paging) {
        return builds.list(name, paging);
    }

    @GET
    @Path("/builds/{id}")
    @Requires(Role.READ)
    @Operation(summary = "Get a build with its targets")
    public Build get(@PathParam("id") String id) {
        return ReaderView.of(builds.get(id), caller.token());
    }

    @GET
    @Path("/builds/{id}/events")
    @Requires(Role.READ)
    @Blocking
    @Produces(MediaType.SERVER_SENT_EVENTS)
    @APIResponseSchema(Build.class)
    @Operation(summary = "Watch a build: it is sent whole at once, at each change, and every ten seconds")
    public CompletionStage<Void> watch(@PathParam("id") String id, @Context RoutingContext exchange) {
        return watchers.watch(id, caller.token(), exchange);
    }

    @POST
    @Path("/builds/{id}/cancel")
    @Operation(summary = "Cancel a build's unfinished targets")
    public Build cancel(@PathParam("id") String id) {
        actions.cancel(id, caller.name());
        return builds.get(id);
    }

    @POST
    @Path("/builds/{id}/retry")
    @Operation(
            summary = "Try a build's failed and cancelled targets again; with force, also failures that are known to"
                    + " repeat")
    public Build retry(@PathParam("id") String id, @QueryParam("force") boolean force) {
        actions.retry(id, force, caller.name());
        return builds.get(id);
    }

    @POST
    @Path("/builds/{id}/offers/{offer}")
    @Operation(summary = "Apply an offer: build and publish what it tried")
    public Build apply(@PathParam("id") String id, @PathParam("offer") long offer) {
        return started(offers.apply(id, offer, caller.name()));
    }

    private Build started(String id) {
        reconciler.reconcile(id);
        return builds.get(id);
    }
}
