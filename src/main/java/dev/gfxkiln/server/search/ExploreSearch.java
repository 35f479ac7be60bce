package dev.gfxkiln.server.search;

import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Looks for what makes modules faster: sets of flags on the whole of each, and then tile choices for the kernels that
 * take its time. It proves nothing. It may be stopped at any point, and {@link #look} then gives the best so far.
 *
 * @param remembered the best configs that earlier tunings found on this chip with this toolchain
 */
public record ExploreSearch(List<TuningBaseline> modules, List<Remembered> remembered, Stopwatch stopwatch)
        implements Search {
    public static final String KIND = "explore";

    /** @param kernel its {@link KernelsJob.Kernel#key} */
    public record Remembered(String kernel, String card, String config) {}

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public Answer<Boolean> next(Results results, Duration worked, Consumer<String> log) {
        return new Exploration(this, results).run().then(ended -> new Answer.Done<>(true));
    }

    /** What the results so far show. It asks for nothing. */
    public Exploration look(Results results) {
        Exploration exploration = new Exploration(this, results);
        exploration.run();
        return exploration;
    }
}
