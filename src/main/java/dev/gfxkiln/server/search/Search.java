package dev.gfxkiln.server.search;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.server.step.Step;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Work that runs nothing itself: it asks for jobs and reads their results, as a {@link Step} does. It is stored as JSON,
 * and so is the value that it ends with. A new kind is a record that is listed here.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(value = BisectionSearch.class, name = BisectionSearch.KIND),
    @JsonSubTypes.Type(value = ReductionSearch.class, name = ReductionSearch.KIND),
    @JsonSubTypes.Type(value = DivergenceSearch.class, name = "divergence"),
    @JsonSubTypes.Type(value = ExploreSearch.class, name = ExploreSearch.KIND),
    @JsonSubTypes.Type(value = ProofSearch.class, name = ProofSearch.KIND),
    @JsonSubTypes.Type(value = RaceSearch.class, name = RaceSearch.KIND),
    @JsonSubTypes.Type(value = ExportSearch.class, name = ExportSearch.KIND)
})
public interface Search {
    /** A target has one search of each kind that counts: its latest. */
    String kind();

    /**
     * @param worked how long its tasks have run for it, added up
     * @param log takes its whole story so far, line by line. A later call must begin with the same lines
     */
    Answer<?> next(Results results, Duration worked, Consumer<String> log);
}
