package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.triage.BisectRequest;
import dev.gfxkiln.api.triage.Bisection;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.build.BuildActions;
import dev.gfxkiln.server.build.Builds;
import dev.gfxkiln.server.build.OfferTrials;
import dev.gfxkiln.server.triage.Bisections;
import dev.gfxkiln.server.triage.Reductions;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import java.util.List;

/** The buttons of a build's page. */
@Path(Routes.HOME + "/builds")
@Produces(Routes.MESSAGE)
public class BuildActionPages {
    private final Builds builds;
    private final BuildActions actions;
    private final OfferTrials offers;
    private final Reductions reductions;
    private final Bisections bisections;
    private final StaleActions stale;
    private final Caller caller;

    BuildActionPages(
            Builds builds,
            BuildActions actions,
            OfferTrials offers,
            Reductions reductions,
            Bisections bisections,
            StaleActions stale,
            Caller caller) {
        this.builds = builds;
        this.actions = actions;
        this.offers = offers;
        this.reductions = reductions;
        this.bisections = bisections;
        this.stale = stale;
        this.caller = caller;
    }

    @POST
    @Path("/{id}/cancel")
    @Requires(Role.BUILD)
    public String cancel(@PathParam("id") String id) {
        stale.refuse("build", id);
        actions.cancel(id, caller.name());
        return "The build is cancelled. What could be fetched stays.";
    }

    @POST
    @Path("/{id}/retry")
    @Requires(Role.BUILD)
    public String retry(@PathParam("id") String id, @QueryParam("force") boolean force) {
        stale.refuse("build", id);
        actions.retry(id, force, caller.name());
        Build build = builds.get(id);
        return build.standingRejection()
                .orElse(
                        build.state() == BuildState.FAILED
                                ? "It is known to fail the same way, so nothing ran. Force retry runs it all the same."
                                : "The build is being tried again.");
    }

    @POST
    @Path("/{id}/offers/{offer}")
    @Requires(Role.BUILD)
    public String apply(@PathParam("id") String id, @PathParam("offer") long offer) {
        return "The offer is applied as build " + offers.apply(id, offer, caller.name()) + ".";
    }

    @POST
    @Path("/{id}/reduce")
    @Requires(Role.BUILD)
    public String reduce(@PathParam("id") String id, @QueryParam("target") long target) {
        reductions.start(target, caller.name());
        return "The reproducer is being cut down.";
    }

    @POST
    @Path("/{id}/bisect")
    @Requires(Role.BUILD)
    public String bisect(
            @PathParam("id") String id,
            @QueryParam("target") long target,
            @QueryParam("force") boolean force,
            @QueryParam("flagsOnly") boolean flagsOnly) {
        stale.refuse("bisect", "target " + target);
        bisections.start(id, new BisectRequest(target, null, null, flagsOnly ? List.of() : null, force), caller.name());
        return "The bisection has started.";
    }

    @POST
    @Path("/{id}/bisect/cancel")
    @Requires(Role.BUILD)
    public String stopBisecting(@PathParam("id") String id, @QueryParam("target") long target) {
        stale.refuse("bisect", "target " + target);
        return bisections.cancel(id, target, caller.name()).state() == Bisection.State.CANCELLED
                ? "The bisection is stopped."
                : "The bisection had already ended.";
    }
}
