package dev.gfxkiln.server;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Takes one model through a random history on the real server, and holds every rule after each step. The properties
 * names.seed, names.histories and names.steps make a longer run.
 */
class NamesModelIT {
    static LongStream seeds() {
        long first = Long.getLong("names.seed", 1);
        return LongStream.range(first, first + Long.getLong("names.histories", 1));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void namesKeepTheirMeaning(long seed) throws Exception {
        NameRules rules = new NameRules();
        MissRules misses = new MissRules();
        List<String> history = new ArrayList<>();
        try (RandomSteps steps = new RandomSteps(new Random(seed))) {
            for (int i = 0; i < Integer.getInteger("names.steps", 120); i++) {
                ModelStep step = steps.take();
                history.add(step.toString());
                rules.check(step);
                misses.check(step);
            }
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("With -Dnames.seed=" + seed + ", after\n" + String.join("\n", history), e);
        }
    }
}
