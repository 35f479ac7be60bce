package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.exchange.Mirrors;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;

@Path(Routes.HOME + "/mirrors")
public class MirrorPages {
    private final Views views;
    private final Mirrors mirrors;

    MirrorPages(Views views, Mirrors mirrors) {
        this.views = views;
        this.mirrors = mirrors;
    }

    @GET
    @Requires(Role.BUILD)
    @Produces(Views.HTML)
    public String list() {
        return views.of("mirrors").data("mirrors", mirrors.list()).render();
    }

    @POST
    @Path("/{id}/sync")
    @Requires(Role.ADMIN)
    @Produces(Routes.MESSAGE)
    public String sync(@PathParam("id") long id) {
        mirrors.syncNow(id);
        return "It is exported now.";
    }
}
