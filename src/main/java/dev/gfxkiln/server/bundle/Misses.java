package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Miss;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.selection.BundleSelection;
import dev.gfxkiln.selection.Candidate;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What clients ask for and do not get. */
@Singleton
public class Misses {
    private static final int MAX_LISTED = 100;

    private final Sql sql;
    private final MissCounter counter;
    private final Candidates candidates;

    Misses(Sql sql, MissCounter counter, Candidates candidates) {
        this.sql = sql;
        this.counter = counter;
        this.candidates = candidates;
    }

    private record Row(
            long id,
            String name,
            String version,
            String variant,
            Chip chip,
            String runtime,
            Level accept,
            long count,
            Instant lastSeen) {
        ResolveRequest request() {
            return new ResolveRequest(
                    name,
                    version,
                    variant,
                    chip.id(),
                    null,
                    runtime.isEmpty() ? null : runtime,
                    accept,
                    null,
                    List.of());
        }
    }

    /** The most frequent first. One that would now find its bundle, or whose version is gone, is forgotten. */
    public List<Miss> list() {
        counter.flush();
        List<Miss> misses = new ArrayList<>();
        for (Row row : sql.list(Row.class, "SELECT * FROM miss ORDER BY count DESC, id LIMIT ?", MAX_LISTED)) {
            List<Candidate> found = candidates.read(row.request(), "", 0).stream()
                    .map(StoredCandidate::candidate)
                    .toList();
            if (found.isEmpty()
                    || new BundleSelection(row.request(), List.of(row.chip()), found)
                            .best()
                            .isPresent()) {
                sql.update("DELETE FROM miss WHERE id = ?", row.id());
            } else {
                misses.add(describe(row, found));
            }
        }
        return misses;
    }

    /** What its clients asked for. */
    public ResolveRequest request(long id) {
        return sql.first(Row.class, "SELECT * FROM miss WHERE id = ?", id)
                .map(Row::request)
                .orElseThrow(() -> Failure.notFound("Those fetches no longer miss."));
    }

    private static Miss describe(Row row, List<Candidate> found) {
        Optional<Bundle> asked = found.stream()
                .filter(candidate -> candidate.chip().serves(row.chip()))
                .map(Candidate::bundle)
                .filter(bundle -> bundle.variant().equals(row.variant())
                        && bundle.state() != TargetState.CANCELLED
                        && (row.runtime().isEmpty() || row.runtime().equals(bundle.toolchain())))
                .max(Comparator.comparing(Bundle::id));
        return new Miss(
                row.id(),
                row.name(),
                row.version(),
                row.variant(),
                row.chip().id(),
                row.request().runtime(),
                row.accept(),
                row.count(),
                row.lastSeen(),
                asked.map(bundle -> bundle.state().word()
                                + (bundle.level() == null
                                        ? ""
                                        : " at " + bundle.level().word()))
                        .orElse(null),
                asked.map(Bundle::buildId).orElse(null));
    }
}
