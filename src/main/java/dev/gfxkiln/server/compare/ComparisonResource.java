package dev.gfxkiln.server.compare;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.compare.CompareRequest;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Publication;
import dev.gfxkiln.api.compare.UpgradeRequest;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.http.Paging;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;

@Path("/api/v1")
@Requires(Role.BUILD)
public class ComparisonResource {
    private final Comparisons comparisons;
    private final ComparisonReports reports;
    private final UpgradePublisher publisher;
    private final Caller caller;

    ComparisonResource(Comparisons comparisons, ComparisonReports reports, UpgradePublisher publisher, Caller caller) {
        this.comparisons = comparisons;
        this.reports = reports;
        this.publisher = publisher;
        this.caller = caller;
    }

    @POST
    @Path("/upgrades")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Try models with another toolchain or profile, or join that upgrade. It serves nothing")
    public ComparisonReport upgrade(UpgradeRequest request) {
        return reports.get(comparisons.upgrade(request, caller.name()), false);
    }

    @POST
    @Path("/comparisons")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Compare two versions, tags or variants, chip by chip")
    public ComparisonReport compare(CompareRequest request) {
        return reports.get(comparisons.compare(request, caller.name()), false);
    }

    @GET
    @Path("/comparisons")
    @Operation(summary = "List upgrades and comparisons, newest first, without their targets")
    public Page<ComparisonReport> list(@BeanParam Paging paging) {
        return reports.list(paging);
    }

    @GET
    @Path("/comparisons/{id}")
    @Operation(summary = "Get the report of an upgrade or a comparison; with targets=false, only its progress")
    public ComparisonReport get(
            @PathParam("id") long id, @QueryParam("targets") @DefaultValue("true") boolean targets) {
        return reports.get(id, targets);
    }

    @POST
    @Path("/comparisons/{id}/stop")
    @Operation(summary = "Stop an upgrade or a comparison, keeping what it has found")
    public ComparisonReport stop(@PathParam("id") long id) {
        comparisons.stop(id, caller.name());
        return reports.get(id, false);
    }

    @POST
    @Path("/comparisons/{id}/resume")
    @Operation(summary = "Go on with one that was stopped, or try the inconclusive bundles of one that has ended again")
    public ComparisonReport resume(@PathParam("id") long id) {
        comparisons.resume(id, caller.name());
        return reports.get(id, false);
    }

    @POST
    @Path("/comparisons/{id}/publish")
    @Consumes(MediaType.APPLICATION_JSON)
    @Operation(summary = "Publish the bundles of an upgrade that passed")
    public List<Publication> publish(@PathParam("id") long id, Publication.Request request) {
        return publisher.publish(id, request, caller.name());
    }
}
