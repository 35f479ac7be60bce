package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.build.Offer;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.state.TargetEntity;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The changes that are tried for failed bundles, as they are stored. Write them under the model's lock. */
@Singleton
class Offers {
    private final Sql sql;
    private final Searches searches;

    Offers(Sql sql, Searches searches) {
        this.sql = sql;
        this.searches = searches;
    }

    enum State {
        TRYING,
        WORKS,
        FAILS
    }

    /** @param proved what its trial showed, once it works */
    record Row(
            long id,
            String buildId,
            long bundleId,
            RequestChange change,
            State state,
            @Nullable Long exportId,
            @Nullable String trialId,
            @Nullable String proved,
            @Nullable String appliedId) {}

    /** Those that work for the target's bundle. */
    List<Offer> of(TargetEntity target) {
        return list(target.buildId, target.bundleId).stream()
                .filter(row -> row.state() == State.WORKS)
                .map(row -> new Offer(
                        row.id(),
                        row.change().description(),
                        Stream.of(
                                        row.change().consequence(),
                                        row.change().versionSuffix() == null
                                                ? ""
                                                : "It is another version, for this chip alone, and moves no tag.",
                                        requireNonNull(row.proved()))
                                .filter(part -> !part.isEmpty())
                                .collect(joining(" ")),
                        "gfxkiln retry " + row.buildId() + " --offer " + row.id(),
                        requireNonNull(row.trialId()),
                        row.appliedId()))
                .toList();
    }

    List<Row> list(String buildId, long bundleId) {
        return sql.list(
                Row.class, "SELECT * FROM offer WHERE build_id = ? AND bundle_id = ? ORDER BY id", buildId, bundleId);
    }

    Row requireWorking(String buildId, long id) {
        return sql.first(
                        Row.class, "SELECT * FROM offer WHERE build_id = ? AND id = ? AND state = 'WORKS'", buildId, id)
                .orElseThrow(() -> Failure.notFound("Build " + buildId + " has no offer " + id + ". `gfxkiln status "
                        + buildId + "` shows its offers."));
    }

    void add(String buildId, long bundleId, RequestChange change, @Nullable Long exportId) {
        sql.update(
                "INSERT INTO offer (build_id, bundle_id, change, state, export_id) VALUES (?, ?, ?, 'TRYING', ?::bigint)",
                buildId,
                bundleId,
                change,
                exportId);
    }

    /** False if it has been stopped meanwhile. */
    boolean tryWith(long id, String trialId) {
        return sql.update("UPDATE offer SET trial_id = ? WHERE id = ? AND state = 'TRYING'", trialId, id) > 0;
    }

    /** @param proved null if it does not work */
    void end(long id, @Nullable String proved) {
        sql.update(
                "UPDATE offer SET state = ?, proved = ? WHERE id = ? AND state = 'TRYING'",
                proved == null ? State.FAILS : State.WORKS,
                proved,
                id);
    }

    void applied(long id, String buildId) {
        sql.update("UPDATE offer SET applied_id = ? WHERE id = ?", buildId, id);
    }

    /** Whether every other bundle of the build that is lost has had an offer applied. */
    boolean isTheLastGap(Row offer) {
        return !sql.exists("""
            SELECT 1 FROM target WHERE build_id = ? AND bundle_id <> ? AND state IN ('FAILED', 'REJECTED', 'REVOKED', 'CANCELLED')
                AND bundle_id NOT IN (SELECT bundle_id FROM offer WHERE build_id = target.build_id AND applied_id IS NOT NULL)\
            """, offer.buildId(), offer.bundleId());
    }

    /** Gives up those that are being tried, and returns their trial builds. */
    List<String> stop(String buildId) {
        List<Row> stopped = sql.list(
                Row.class,
                "UPDATE offer SET state = 'FAILS' WHERE build_id = ? AND state = 'TRYING' RETURNING *",
                buildId);
        stopped.stream().flatMap(row -> Stream.ofNullable(row.exportId())).forEach(searches::cancel);
        return stopped.stream().flatMap(row -> Stream.ofNullable(row.trialId())).toList();
    }

    /** So that they are tried again. */
    void forget(String buildId) {
        sql.update("DELETE FROM offer WHERE build_id = ?", buildId);
    }
}
