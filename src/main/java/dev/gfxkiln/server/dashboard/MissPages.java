package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.build.MissingBuilds;
import dev.gfxkiln.server.bundle.Misses;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;

@Path(Routes.HOME + "/misses")
public class MissPages {
    private final Views views;
    private final Misses misses;
    private final MissingBuilds builds;
    private final Caller caller;

    MissPages(Views views, Misses misses, MissingBuilds builds, Caller caller) {
        this.views = views;
        this.misses = misses;
        this.builds = builds;
        this.caller = caller;
    }

    @GET
    @Requires(Role.READ)
    @Produces(Views.HTML)
    public String list() {
        return views.of("misses").data("misses", misses.list()).render();
    }

    @POST
    @Path("/{id}/build")
    @Requires(Role.BUILD)
    @Produces(Routes.MESSAGE)
    public String build(@PathParam("id") long id) {
        return "It is being built, as build " + builds.submit(misses.request(id), caller.name()) + ".";
    }
}
