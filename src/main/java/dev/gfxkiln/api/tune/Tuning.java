package dev.gfxkiln.api.tune;

import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Word;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a tuning stands.
 *
 * @param baselineMs the untuned time of all modules; null until it is measured
 * @param tunedMs while it runs, an estimate of the best so far. With no gain it is the baseline's
 * @param variant what it was published as; null while it runs, and for no gain
 * @param build the id of the build that published it
 * @param kernels where the untuned time goes, most first
 * @param profile a profile that rebuilds the same bytes, with {@code specs} beside it
 * @param wanted for a kit, the timings that it waits for
 */
public record Tuning(
        long id,
        String name,
        String version,
        String chip,
        String toolchain,
        State state,
        String summary,
        @Nullable String waitingFor,
        @Nullable String card,
        @Nullable Double baselineMs,
        @Nullable Double tunedMs,
        int trials,
        @Nullable String variant,
        @Nullable String build,
        List<KernelTime> kernels,
        List<Trial> history,
        @Nullable String profile,
        List<Blob> specs,
        List<TimeJob> wanted) {
    public enum State implements Word {
        EXPLORING,
        PROVING,
        PUBLISHING,
        DONE,
        FAILED;

        public boolean ended() {
            return this == DONE || this == FAILED;
        }
    }

    /** @param millis of all its calls together */
    public record KernelTime(String module, String name, double millis) {}

    /**
     * @param outcome such as "1.4 times as fast", or why it was dropped
     * @param bestShare the estimate for all modules after it, as a share of their untuned time
     */
    public record Trial(String module, String what, String outcome, double bestShare) {}

    /**
     * What a kit brings back.
     *
     * @param timings by the keys of their jobs
     */
    public record Carried(Map<String, TimeJob.Timed> timings) {}
}
