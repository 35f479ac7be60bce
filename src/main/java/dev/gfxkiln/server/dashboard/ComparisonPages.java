package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Publication;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.compare.ComparisonReports;
import dev.gfxkiln.server.compare.Comparisons;
import dev.gfxkiln.server.compare.UpgradePublisher;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Path(Routes.HOME + "/upgrades")
@Requires(Role.BUILD)
public class ComparisonPages {
    private static final int PAGE = 25;
    private static final int MAX_TARGETS_SHOWN = 300;

    private final Views views;
    private final ComparisonReports reports;
    private final Comparisons comparisons;
    private final UpgradePublisher publisher;
    private final StaleActions stale;
    private final Caller caller;

    ComparisonPages(
            Views views,
            ComparisonReports reports,
            Comparisons comparisons,
            UpgradePublisher publisher,
            StaleActions stale,
            Caller caller) {
        this.views = views;
        this.reports = reports;
        this.comparisons = comparisons;
        this.publisher = publisher;
        this.stale = stale;
        this.caller = caller;
    }

    @GET
    @Produces(Views.HTML)
    public String list(@QueryParam("cursor") @Nullable String cursor) {
        return views.of("upgrades")
                .data("reports", reports.list(new Paging(cursor, PAGE)))
                .render();
    }

    @GET
    @Path("/{id}")
    @Produces(Views.HTML)
    public String show(@PathParam("id") long id, @QueryParam("change") @DefaultValue("") String change) {
        ComparisonReport report = reports.get(id, true);
        List<TargetChange> matching = report.targets().stream()
                .filter(target -> change.isEmpty() || target.change().word().equals(change))
                .toList();
        return views.of("upgrade")
                .data("report", report)
                .data("change", change)
                .data("targets", matching.stream().limit(MAX_TARGETS_SHOWN).toList())
                .data("hidden", Math.max(0, matching.size() - MAX_TARGETS_SHOWN))
                .data("published", reports.published(id))
                .render();
    }

    @POST
    @Path("/{id}/stop")
    @Produces(Routes.MESSAGE)
    public String stop(@PathParam("id") long id) {
        stale.refuse("comparison", String.valueOf(id));
        comparisons.stop(id, caller.name());
        return "It is stopped. What it has found stays.";
    }

    @POST
    @Path("/{id}/resume")
    @Produces(Routes.MESSAGE)
    public String resume(@PathParam("id") long id) {
        stale.refuse("comparison", String.valueOf(id));
        comparisons.resume(id, caller.name());
        return "It goes on.";
    }

    @POST
    @Path("/{id}/publish")
    @Produces(Routes.MESSAGE)
    public String publish(@PathParam("id") long id) {
        stale.refuse("comparison", String.valueOf(id));
        List<Publication> outcomes = publisher.publish(id, new Publication.Request(null, false), caller.name());
        return outcomes.stream().filter(one -> one.build() != null).count() + " of "
                + Formats.counted(outcomes.size(), "bundle") + " are being published."
                + outcomes.stream()
                        .filter(Publication::refused)
                        .findFirst()
                        .map(one -> " The service refused " + one.model() + ": " + one.whyNot())
                        .orElse("");
    }
}
