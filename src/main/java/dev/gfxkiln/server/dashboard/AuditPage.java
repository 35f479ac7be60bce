package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/audit")
public class AuditPage {
    private static final int PAGE = 50;

    private final Views views;
    private final Audit audit;

    AuditPage(Views views, Audit audit) {
        this.views = views;
        this.audit = audit;
    }

    @GET
    @Requires(Role.ADMIN)
    @Produces(Views.HTML)
    public String list(@QueryParam("cursor") @Nullable String cursor) {
        return views.of("audit")
                .data("entries", audit.list(new Paging(cursor, PAGE)))
                .render();
    }
}
