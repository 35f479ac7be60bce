package dev.gfxkiln.server.tune;

import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.search.Exploration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A tuning as it is stored, with the bundle that it starts from.
 *
 * @param token the one that started it
 * @param summary set once it has ended
 */
record TuningRow(
        long id,
        String name,
        String version,
        String chip,
        String toolchain,
        String baseBuild,
        String token,
        boolean kit,
        @Nullable String carriedBy,
        long budgetSeconds,
        boolean stopped,
        Tuning.State state,
        long exploreId,
        @Nullable Long proofId,
        @Nullable Explored explored,
        @Nullable String buildId,
        @Nullable String summary) {
    static final String SELECT = """
        SELECT tuning.*, name, version, chip, toolchain FROM tuning JOIN bundle ON bundle.id = bundle_id WHERE\s""";

    /** What an exploration has shown. Its tasks may be collected long before the tuning is. */
    record Explored(
            @Nullable String card,
            Map<String, Double> untuned,
            double bestMillis,
            List<Tuning.KernelTime> kernels,
            List<Tuning.Trial> trials) {
        double untunedMillis() {
            return untuned.values().stream().mapToDouble(millis -> millis).sum();
        }

        static Explored of(Exploration exploration) {
            return new Explored(
                    exploration.card(),
                    exploration.untunedMillis(),
                    exploration.bestMillis(),
                    exploration.kernelTimes(),
                    exploration.trials());
        }
    }

    /** Below every build, so that validations go first on the device. */
    Requester requester() {
        return new Requester(token, baseBuild, Requester.BACKGROUND, false);
    }
}
