package dev.gfxkiln.server.compare;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.build.Builds;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads comparisons. */
@Singleton
public class ComparisonReports {
    private final Sql sql;
    private final Builds builds;

    ComparisonReports(Sql sql, Builds builds) {
        this.sql = sql;
        this.builds = builds;
    }

    /** @param withTargets false for its progress alone */
    public ComparisonReport get(long id, boolean withTargets) {
        // The state is read first, so that one that is done has all its targets.
        ComparisonRow row = find(id, "");
        return report(
                row,
                row.state() == ComparisonReport.State.RUNNING ? waitingFor(id) : null,
                withTargets
                        ? pairs(id, BundlePair.State.DONE).stream()
                                .flatMap(pair -> pair.changes().stream())
                                .sorted(Comparator.comparing(TargetChange::change))
                                .toList()
                        : List.of());
    }

    /** Newest first. */
    public Page<ComparisonReport> list(Paging paging) {
        return paging.page(
                sql.list(
                        Long.class,
                        "SELECT id FROM comparison WHERE id < ? ORDER BY id DESC LIMIT ?",
                        paging.before(),
                        paging.fetch()),
                id -> id,
                id -> report(find(id, ""), null, List.of()));
    }

    /** How many bundles of an upgrade have been published. */
    public long published(long id) {
        return sql.number("SELECT count(published_id) FROM bundle_pair WHERE comparison_id = ?", id);
    }

    ComparisonRow row(long id) {
        return find(id, "");
    }

    ComparisonRow lock(long id) {
        return find(id, " FOR NO KEY UPDATE");
    }

    List<BundlePair> pairs(long id, BundlePair.State... states) {
        return sql.list(
                BundlePair.class,
                "SELECT * FROM bundle_pair WHERE comparison_id = ? AND state = ANY (?) ORDER BY id",
                id,
                List.of(states));
    }

    private ComparisonRow find(long id, String lock) {
        return sql.first(ComparisonRow.class, "SELECT * FROM comparison WHERE id = ?" + lock, id)
                .orElseThrow(() -> Failure.notFound(
                        "No upgrade or comparison has the id " + id + ". `gfxkiln upgrade --list` shows them."));
    }

    /** Only what needs somebody to act. */
    private @Nullable String waitingFor(long id) {
        return sql
                .strings(
                        "SELECT trial_id FROM bundle_pair JOIN build ON build.id = trial_id WHERE comparison_id = ? AND bundle_pair.state = 'BUILDING' ORDER BY bundle_pair.id LIMIT 1",
                        id)
                .stream()
                .flatMap(trial -> builds.get(trial).targets().stream())
                .map(Target::waitingFor)
                .filter(why -> why != null && why.contains("`gfxkiln "))
                .findFirst()
                .orElse(null);
    }

    private ComparisonReport report(ComparisonRow row, @Nullable String waitingFor, List<TargetChange> targets) {
        record Counts(int bundles, int done) {}
        Counts counts = sql.first(
                        Counts.class,
                        "SELECT count(*) AS bundles, count(*) FILTER (WHERE state = 'DONE') AS done FROM bundle_pair WHERE comparison_id = ?",
                        row.id())
                .orElseThrow();
        return new ComparisonReport(
                row.id(),
                row.title(),
                row.upgrade() != null,
                row.state(),
                row.token(),
                row.created(),
                counts.bundles(),
                counts.done(),
                waitingFor,
                targets);
    }
}
