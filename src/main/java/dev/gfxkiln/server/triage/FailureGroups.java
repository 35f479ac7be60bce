package dev.gfxkiln.server.triage;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.api.triage.FailureGroup;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.http.Paging;
import jakarta.inject.Singleton;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and triages failure groups. It reads counts that are kept as failures arrive, never the targets themselves. */
@Singleton
public class FailureGroups {

    private static final String OCCURRENCES = """
        SELECT id, at, build_id AS "buildId", target_id AS "targetId", model, module, chip, toolchain, worker
        FROM failure\
        """;

    private static final String GROUP = "SELECT g.*, "
            + Stream.of("model", "chip", "toolchain", "worker")
                    .map(FailureGroups::reach)
                    .collect(joining(", "))
            + ", (SELECT to_json(newest) FROM (" + OCCURRENCES + " WHERE signature = g.signature"
            + " ORDER BY signature DESC, id DESC LIMIT 1) newest) AS latest FROM failure_group g WHERE signature = ?";

    /** Walks the index from one chip to the next, instead of reading every row. */
    private static final String CHIPS = """
        WITH RECURSIVE chips (chip) AS (
            SELECT min(chip) FROM failure_place
            UNION ALL SELECT (SELECT min(chip) FROM failure_place WHERE chip > chips.chip) FROM chips WHERE chip IS NOT NULL)
        SELECT chip FROM chips WHERE chip IS NOT NULL\
        """;

    private final Sql sql;
    private final FailureTally tally;
    private final Audit audit;

    private record Listed(long lastFailure, String signature) {}

    FailureGroups(Sql sql, FailureTally tally, Audit audit) {
        this.sql = sql;
        this.tally = tally;
        this.audit = audit;
    }

    /** The most recently seen first. */
    public Page<FailureGroup> list(FailureFilter filter, Paging paging) {
        return paging.page(
                select(filter, paging.before(), "last_failure DESC", paging.fetch()), Listed::lastFailure, this::read);
    }

    /** Those with the most failures first. */
    public List<FailureGroup> top(FailureFilter filter, int limit) {
        return select(filter, Long.MAX_VALUE, "count DESC, last_failure DESC", limit).stream()
                .map(this::read)
                .toList();
    }

    public FailureGroup get(String signature) {
        tally.count();
        return Optional.of(signature)
                .filter(FailureGroups::isSignature)
                .flatMap(key -> sql.first(FailureGroup.class, GROUP, key))
                .orElseThrow(() -> Failure.notFound(
                        "There is no failure group '" + signature + "'. GET /api/v1/failures lists them."));
    }

    /** A group's failures, newest first. */
    public Page<FailureGroup.Occurrence> occurrences(String signature, Paging paging) {
        List<FailureGroup.Occurrence> rows = sql.list(
                FailureGroup.Occurrence.class,
                OCCURRENCES + " WHERE signature = ? AND id < ? ORDER BY id DESC LIMIT ?",
                get(signature).signature(),
                paging.before(),
                paging.fetch());
        return paging.page(rows, FailureGroup.Occurrence::id, row -> row);
    }

    /** Acknowledges a group, marks it fixed, or opens it again. */
    public FailureGroup change(String signature, FailureGroup.Change change, String actor) {
        FailureGroup.State state = change.state();
        if (state == null && change.note() == null) {
            throw Failure.badInput("Give a state, a note, or both.");
        }
        String key = get(signature).signature();
        sql.inTransaction(() -> {
            // The tally opens a fixed group again under this lock.
            sql.lock(FailureTally.TOPIC);
            audit.record(actor, "failure." + (state == null ? "note" : state.word()), key, change.note());
            if (state != null) {
                sql.update(
                        "UPDATE failure_group SET state = ?, changed_by = ?, changed_at = clock_timestamp() WHERE signature = ?",
                        state,
                        actor,
                        key);
            }
            if (change.note() != null) {
                sql.update(
                        "UPDATE failure_group SET note = ?, note_by = ? WHERE signature = ?",
                        change.note(),
                        actor,
                        key);
            }
        });
        return get(key);
    }

    /** Its latest changes and notes, newest first. */
    public List<AuditEntry> history(String signature) {
        return audit.history("failure", get(signature).signature(), 0);
    }

    /** Every chip that a target has failed on, as it was asked for. */
    public List<String> chips() {
        return sql.strings(CHIPS);
    }

    static boolean isSignature(String text) {
        return text.matches("[0-9a-f]{16}");
    }

    private List<Listed> select(FailureFilter filter, long before, String order, int limit) {
        tally.count();
        Map<String, @Nullable Object> conditions = new LinkedHashMap<>();
        conditions.put("g.last_failure < ?", before);
        conditions.put("g.owner = ?", filter.owner());
        conditions.put("g.state = ?", filter.state());
        conditions.put("g.last_seen >= ?", filter.since());
        conditions.put(
                "p.chip = ANY (?)",
                filter.chip() == null
                        ? null
                        : chips().stream().filter(filter::covers).toList());
        conditions.put("p.toolchain = ?", filter.toolchain());
        conditions.put("p.last_seen >= ?", filter.since());
        conditions.put("p.first_seen < ?", filter.until());
        conditions.values().removeIf(Objects::isNull);
        String chosen =
                "SELECT last_failure, signature FROM failure_group g WHERE EXISTS (SELECT FROM failure_place p WHERE p.signature ="
                        + " g.signature AND "
                        + String.join(" AND ", conditions.keySet()) + ") ORDER BY " + order + " LIMIT " + limit;
        return sql.list(Listed.class, chosen, conditions.values().toArray());
    }

    /** Groups are never deleted. */
    private FailureGroup read(Listed listed) {
        return sql.first(FailureGroup.class, GROUP, listed.signature()).orElseThrow();
    }

    private static String reach(String kind) {
        return "(SELECT coalesce(json_agg(r), '[]') FROM (SELECT name, count FROM failure_reach WHERE signature ="
                + " g.signature AND kind = '"
                + kind + "' ORDER BY count DESC, name LIMIT " + FailureGroup.MAX_NAMES + ") r) AS " + kind + "s";
    }
}
