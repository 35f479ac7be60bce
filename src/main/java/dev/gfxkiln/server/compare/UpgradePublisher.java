package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Publication;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.build.Submissions;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Builds for real what an upgrade has tried. Every step is in the cache, and no tag moves. */
@Singleton
public class UpgradePublisher {
    private final Sql sql;
    private final ComparisonReports reports;
    private final PairStages stages;
    private final Submissions submissions;
    private final Audit audit;

    UpgradePublisher(Sql sql, ComparisonReports reports, PairStages stages, Submissions submissions, Audit audit) {
        this.sql = sql;
        this.reports = reports;
        this.stages = stages;
        this.submissions = submissions;
        this.audit = audit;
    }

    /** A bundle is published whole or not at all, and only once. Call it outside a transaction. */
    public List<Publication> publish(long id, Publication.Request request, String actor) {
        ComparisonRow comparison = reports.row(id);
        if (comparison.upgrade() == null) {
            throw Failure.conflict(comparison.title() + " compares bundles that exist, so it has nothing to publish.");
        }
        if (comparison.state() == ComparisonReport.State.RUNNING) {
            throw Failure.conflict("Upgrade " + id
                    + " is still running. Wait for it, or stop it with `gfxkiln upgrade --stop " + id + "`.");
        }
        Optional.ofNullable(request.variant()).ifPresent(variant -> Names.require("variant", variant));
        audit.record(actor, "comparison.publish", String.valueOf(id));
        return reports.pairs(id, BundlePair.State.DONE).stream()
                .map(pair -> publish(comparison, pair, request, actor))
                .toList();
    }

    private Publication publish(ComparisonRow comparison, BundlePair pair, Publication.Request request, String actor) {
        String model = pair.changes().get(0).model();
        Optional<TargetChange> lacking = pair.changes().stream()
                .filter(target -> !target.passed()
                        && !(request.acceptSlower()
                                && target.speed() != null
                                && target.speed().slowdown() > 0
                                && target.change() != Change.INCONCLUSIVE))
                .findFirst();
        if (pair.publishedId() != null || lacking.isPresent()) {
            return new Publication(
                    model,
                    pair.chip(),
                    pair.publishedId(),
                    pair.publishedId() != null
                            ? null
                            : lacking.map(target -> target.module() + " is "
                                            + target.change().word() + ". " + target.detail())
                                    .orElseThrow(),
                    false);
        }
        try {
            if (sql.exists("SELECT 1 FROM bundle WHERE id = ? AND state = 'REVOKED'", pair.oldBundle())) {
                throw Failure.conflict("The old bundle has been revoked since it was tried.");
            }
            BuildRequest build = stages.rebuild(comparison, pair)
                    .orElseThrow(() -> Failure.notFound("Retention has removed its version."));
            String variant = requireNonNullElse(request.variant(), pair.variant());
            String buildId = submissions.submit(
                    build.with(Map.of("variant", variant, "priority", 0, "requestId", "publish-" + pair.id())), actor);
            sql.update("UPDATE bundle_pair SET published_id = ? WHERE id = ?", buildId, pair.id());
            return new Publication(model, pair.chip(), buildId, null, false);
        } catch (Failure refusal) {
            return new Publication(model, pair.chip(), null, refusal.message(), true);
        }
    }
}
