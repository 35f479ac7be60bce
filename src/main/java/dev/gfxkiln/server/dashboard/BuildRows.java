package dev.gfxkiln.server.dashboard;

import com.google.common.base.Strings;
import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Listings of builds, each of which reads one page of one index. */
@Singleton
public class BuildRows {
    // Not EXISTS for "stopped", which PostgreSQL may answer by reading every held target of every build.
    private static final String BUILDS = """
        SELECT number, id, name, version, variant, state, submitted_by, created, (
            SELECT coalesce(bool_or(stopped AND state = 'HELD'), false) FROM target WHERE build_id = build.id) AS stopped, (
            SELECT coalesce(json_agg(share ORDER BY state), '[]') FROM (
                SELECT lower(state) AS state, count(*), array_to_string((array_agg(DISTINCT chip))[:3], ', ')
                    || CASE WHEN count(DISTINCT chip) > 3 THEN ', …' ELSE '' END AS chips
                FROM target WHERE build_id = build.id GROUP BY target.state) share) AS targets
        FROM build\
        """;

    private final Sql sql;

    BuildRows(Sql sql) {
        this.sql = sql;
    }

    public record Row(
            long number,
            String id,
            String name,
            String version,
            String variant,
            BuildState state,
            String submittedBy,
            Instant created,
            boolean stopped,
            List<Share> targets) {
        public BuildLabel label() {
            return BuildLabel.of(state, targets.stream().map(Share::state).toList(), stopped);
        }
    }

    /** How many of a build's targets are in one state, and a few of their chips. */
    public record Share(TargetState state, long count, String chips) {}

    Page<Row> list(@Nullable String name, @Nullable BuildState state, Paging paging) {
        Map<String, Object> filters = new LinkedHashMap<>();
        if (name != null) {
            filters.put("name", name);
        }
        if (state != null) {
            filters.put("state", state);
        }
        // Written as a range of the filter's own index. Given equalities, PostgreSQL may walk the index of numbers
        // instead, through every build that is newer than the first match.
        List<String> key =
                Stream.concat(filters.keySet().stream(), Stream.of("number")).toList();
        String row = "(" + String.join(", ", key) + ")";
        String marks = "(" + String.join(", ", Collections.nCopies(key.size(), "?")) + ")";
        List<Object> values = new ArrayList<>(filters.values());
        values.add(0L);
        values.addAll(filters.values());
        values.addAll(List.of(paging.before(), paging.fetch()));
        String query = BUILDS + " WHERE NOT trial AND " + row + " > " + marks + " AND " + row + " < " + marks
                + " ORDER BY " + String.join(" DESC, ", key) + " DESC LIMIT ?";
        return paging.page(sql.list(Row.class, query, values.toArray()), Row::number, build -> build);
    }

    /** Those whose ids begin like this, if it looks like the start of one. */
    List<Row> withId(String typed) {
        String start = typed.strip().toLowerCase(Locale.ROOT);
        return start.matches("[0-9a-f]{6,12}")
                ? sql.list(
                        Row.class,
                        BUILDS + " WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 10",
                        Strings.padEnd(start, 12, '0'),
                        Strings.padEnd(start, 12, 'f'))
                : List.of();
    }

    /** The builds of the newest targets that are held for a chip. */
    Page<Row> heldFor(String chip, Paging paging) {
        record Held(long id, String buildId) {}
        Page<String> ids = paging.page(
                sql.list(
                        Held.class,
                        "SELECT id, build_id FROM target WHERE state = 'HELD' AND NOT stopped"
                                + " AND device_queue >= ? AND (device_queue,"
                                + " id) < (?, ?) ORDER BY device_queue DESC, id DESC LIMIT ?",
                        chip,
                        chip,
                        paging.before(),
                        paging.fetch()),
                Held::id,
                Held::buildId);
        return new Page<>(
                sql.list(Row.class, BUILDS + " WHERE id = ANY (?) ORDER BY number DESC", ids.items()), ids.next());
    }
}
