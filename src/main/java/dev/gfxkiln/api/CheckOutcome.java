package dev.gfxkiln.api;

import dev.gfxkiln.tensor.Comparison;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one check went.
 *
 * @param passed every run matched the reference; never true for a check that has none
 * @param cell the matrix cell, such as {@code allocator=caching}; null for the bundle as it is published
 * @param informs the cell ran another compile's bytes, so it decides nothing
 * @param results each result of the first wrong run, or else of the last run
 */
public record CheckOutcome(
        String function,
        PlannedCheck.Reference reference,
        boolean passed,
        int runs,
        String summary,
        @Nullable String cell,
        boolean informs,
        List<Comparison> results) {
    /** An outcome with nothing compared. */
    public CheckOutcome(String function, PlannedCheck.Reference reference, boolean passed, int runs, String summary) {
        this(function, reference, passed, runs, summary, null, false, List.of());
    }

    public CheckOutcome inCell(String name, boolean informsOnly) {
        return new CheckOutcome(
                function, reference, passed, runs, "[" + name + "] " + summary, name, informsOnly, results);
    }
}
