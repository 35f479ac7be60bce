package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.build.BuildActions;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.Sql;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.FormParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

/** What an admin does to a bundle from its build's page. */
@Path(Routes.HOME + "/bundles")
@Produces(Routes.MESSAGE)
public class BundleActionPages {
    private final Sql sql;
    private final BuildActions actions;
    private final StaleActions stale;
    private final Caller caller;

    BundleActionPages(Sql sql, BuildActions actions, StaleActions stale, Caller caller) {
        this.sql = sql;
        this.actions = actions;
        this.stale = stale;
        this.caller = caller;
    }

    @POST
    @Path("/{id}/revoke")
    @Requires(Role.ADMIN)
    @Consumes(MediaType.APPLICATION_FORM_URLENCODED)
    public String revoke(@PathParam("id") long id, @FormParam("reason") @DefaultValue("") String reason) {
        String label = current(id);
        actions.revoke(id, reason.strip(), caller.name());
        return label + " is revoked.";
    }

    @POST
    @Path("/{id}/lift")
    @Requires(Role.ADMIN)
    public String lift(@PathParam("id") long id) {
        String label = current(id);
        return "It is lifted, and " + label + " is "
                + actions.lift(id, caller.name()).state().word() + ".";
    }

    @POST
    @Path("/{id}/revalidate")
    @Requires(Role.ADMIN)
    public String revalidate(@PathParam("id") long id) {
        String label = current(id);
        actions.revalidate(id, caller.name());
        return label + " is validated again once a device is free. A failure revokes it.";
    }

    /** The bundle's label, unless somebody has acted on it since the page was drawn. */
    private String current(long bundleId) {
        String label = sql.transaction(() -> BundleEntity.require(bundleId).label());
        stale.refuse("bundle", label);
        return label;
    }
}
