package dev.gfxkiln.api.work;

import static java.util.Objects.requireNonNullElse;

import com.google.common.math.Quantiles;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Times vmfbs of one model on one real device, each in turns with a baseline.
 *
 * @param calls a sample is the time of all of them together
 * @param profile also ask the runtime for the baseline's time by kernel
 * @param screen drop a candidate that spills more than the baseline, or is faster and gives other results
 * @param occasion a measurement is never shared between two occasions, since it must be fresh
 */
public record TimeJob(
        String chip,
        Contender baseline,
        List<Contender> candidates,
        List<Call> calls,
        int rounds,
        boolean profile,
        boolean screen,
        String occasion)
        implements Job {
    /** @param toolchain whose runtime runs it */
    public record Contender(ToolchainRef toolchain, Blob vmfb, Map<String, List<Blob>> weights) {}

    /**
     * @param seeded the types of inputs to make up, in place of {@code inputs}
     * @param atol that of the check whose inputs these are, or 0 for none
     */
    public record Call(String function, List<TensorValue> inputs, List<String> seeded, double atol) {
        /** The first check of each function. */
        public static List<Call> of(List<PlannedCheck> checks) {
            Map<String, Call> calls = new LinkedHashMap<>();
            checks.stream()
                    .map(PlannedCheck::check)
                    .filter(check -> !check.namesNoTensor())
                    .forEach(check -> calls.putIfAbsent(
                            check.function(),
                            new Call(
                                    check.function(),
                                    check.inputs(),
                                    List.of(),
                                    requireNonNullElse(check.atol(), 0.0))));
            return List.copyOf(calls.values());
        }
    }

    /**
     * @param candidates in the job's order; empty if the baseline did not run
     * @param kernelMillis empty unless it was asked for, and the runtime can tell
     */
    public record Timed(
            Device device,
            Samples baseline,
            List<Samples> candidates,
            Map<String, Double> kernelMillis,
            boolean crashedDevice)
            implements JobResult {}

    /**
     * @param millis one for each round
     * @param problem why it does not count
     */
    public record Samples(List<Double> millis, @Nullable String problem) {
        public Samples {
            if (problem == null
                    && (millis.isEmpty() || !millis.stream().allMatch(time -> time > 0 && Double.isFinite(time)))) {
                throw Failure.badInput("A timing has at least one sample, each above 0, or else a problem.");
            }
        }

        public double median() {
            return Quantiles.median().compute(millis);
        }

        /**
         * Whether it beats another that was timed in turns with it by more than the noise. It must lead in all rounds but at most one
         * in nine, and its median lead must be over 2% and over the distance between the leads' quartiles. Each round is taken by
         * itself, so that a machine whose speed drifts hides nothing.
         */
        public boolean beats(Samples other) {
            if (problem != null || other.problem != null || millis.size() != other.millis.size()) {
                return false;
            }
            List<Double> leads = IntStream.range(0, millis.size())
                    .mapToObj(round -> other.millis.get(round) - millis.get(round))
                    .toList();
            double noise = Quantiles.quartiles().index(3).compute(leads)
                    - Quantiles.quartiles().index(1).compute(leads);
            return leads.stream().filter(lead -> lead <= 0).count() <= millis.size() / 9
                    && Quantiles.median().compute(leads) > Math.max(0.02 * other.median(), noise);
        }
    }

    @Override
    public String phase() {
        return "time";
    }

    @Override
    public String key() {
        return CacheKey.of("time", this);
    }

    @Override
    public Capability capability() {
        return Capability.device(chip);
    }

    @Override
    public Class<Timed> resultType() {
        return Timed.class;
    }

    @Override
    public List<Blob> inputs() {
        return Blob.within(List.of(baseline.vmfb(), baseline.weights(), calls));
    }

    /** Why this answer cannot count, if it cannot. */
    public Optional<String> objection(Timed timed, Device device) {
        if (device.kind() != Device.Kind.HARDWARE) {
            return Optional.of(device.name() + " is " + device.kind().word() + ", and only real hardware is timed.");
        }
        return timed.baseline().problem() == null && timed.candidates().size() != candidates.size()
                ? Optional.of("The timing has another number of candidates than its job.")
                : Optional.empty();
    }
}
