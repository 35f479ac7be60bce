package dev.gfxkiln.validation;

import com.google.common.io.Closer;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.tensor.Comparison;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.tensor.Tolerance;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.vmfb.Kernel;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Runs a {@link TimeJob} on one device. In every round the baseline runs, and then each candidate that is still in. */
final class Race {
    /** Looser than the defaults, since both sides round. It only keeps a candidate that is plainly wrong from winning. */
    private static final Tolerance SAME_RESULTS = new Tolerance(null, null, true, 0.03, 0);

    private final ToolchainCache toolchains;
    private final RunSettings settings;
    private final TimeJob job;
    private final Device device;
    private final JobContext context;
    private final Closer workspaces = Closer.create();
    private final Map<ToolchainRef, String> uris = new HashMap<>();
    private boolean crashed;

    Race(ToolchainCache toolchains, RunSettings settings, TimeJob job, Device device, JobContext context) {
        this.toolchains = toolchains;
        this.settings = settings;
        this.job = job;
        this.device = device;
        this.context = context;
    }

    private final class Entrant {
        final List<Double> millis = new ArrayList<>();
        final List<Invocation> calls = new ArrayList<>();
        final Workspace workspace;
        final Program program;
        final Runner runner;

        @Nullable
        String problem;

        Entrant(TimeJob.Contender contender, RunSettings limits) throws IOException, InterruptedException, RunFailed {
            workspace = new Workspace(toolchains.get(contender.toolchain(), context.blobs()), limits, context.folder());
            workspaces.register(workspace::close);
            if (!uris.containsKey(contender.toolchain())) {
                uris.put(contender.toolchain(), DeviceListing.locate(workspace, device));
            }
            program = Program.stage(
                    workspace, context.blobs().get(contender.vmfb()), contender.weights(), context.blobs());
            runner = new Runner(
                    workspace,
                    program,
                    job.chip(),
                    device,
                    List.of("--device=" + uris.get(contender.toolchain())),
                    context.log());
            for (TimeJob.Call call : job.calls()) {
                Vmfb.Function function =
                        CheckTensors.function(program.contents().functions(), call.function());
                calls.add(Invocation.of(workspace, function, inputs(function, call)));
            }
        }

        private List<Tensor> inputs(Vmfb.Function function, TimeJob.Call call) throws IOException, RunFailed {
            if (call.seeded().isEmpty()) {
                return CheckTensors.inputs(
                        function,
                        Check.of(call.function()).with(call.inputs(), List.of()),
                        () -> workspace.newInput("bin"),
                        context.blobs());
            }
            Random random = new Random(1100);
            List<Tensor> inputs = new ArrayList<>();
            for (String type : call.seeded()) {
                inputs.add(Tensor.generate(
                        TensorType.parse(type), workspace.newInput("bin"), position -> random.nextDouble(-1, 1)));
            }
            return inputs;
        }

        void sample() throws IOException, InterruptedException, RunFailed {
            double total = 0;
            for (Invocation call : calls) {
                total += runner.sample(call);
            }
            millis.add(total);
        }

        int spills() {
            return program.contents().kernels().stream()
                    .mapToInt(Kernel::spills)
                    .sum();
        }

        TimeJob.Samples samples() {
            return new TimeJob.Samples(millis, problem);
        }
    }

    TimeJob.Timed run() throws IOException, InterruptedException {
        try (workspaces) {
            return race();
        } catch (RunFailed e) {
            if (e.verdict() == Evidence.Verdict.NOT_RUN) {
                throw new JobFailed(e.diagnosis());
            }
            return new TimeJob.Timed(
                    device,
                    new TimeJob.Samples(List.of(), e.diagnosis().summary()),
                    List.of(),
                    Map.of(),
                    e.verdict() == Evidence.Verdict.CRASHED);
        }
    }

    private TimeJob.Timed race() throws IOException, InterruptedException, RunFailed {
        Entrant baseline = new Entrant(job.baseline(), settings);
        Instant start = Instant.now();
        baseline.sample();
        // A candidate that hangs, or is far slower, must not hold the device for the whole of a run's limit.
        RunSettings patience = settings.unemulated(
                Duration.between(start, Instant.now()).multipliedBy(5).plusSeconds(20));
        List<Entrant> candidates = new ArrayList<>();
        for (TimeJob.Contender contender : job.candidates()) {
            Entrant candidate = new Entrant(contender, patience);

            candidate.problem = job.screen() && candidate.spills() > baseline.spills() ? "it spills registers" : null;
            candidates.add(candidate);
        }
        for (int round = 0; round < job.rounds(); round++) {
            if (round > 0) {
                baseline.sample();
            }
            for (Entrant candidate : candidates) {
                unlessOut(candidate, candidate::sample);
            }
        }
        if (job.screen()) {
            compareResults(baseline, candidates);
        }
        return new TimeJob.Timed(
                device,
                baseline.samples(),
                candidates.stream().map(Entrant::samples).toList(),
                job.profile() ? baseline.runner.kernelMillis(baseline.calls.get(0)) : Map.of(),
                crashed);
    }

    /** Only a candidate that is faster can win, so only its results matter. */
    private void compareResults(Entrant baseline, List<Entrant> candidates)
            throws IOException, InterruptedException, RunFailed {
        List<Entrant> faster = candidates.stream()
                .filter(candidate -> candidate.problem == null
                        && candidate.samples().median() < baseline.samples().median())
                .toList();
        for (int call = 0; call < job.calls().size() && !faster.isEmpty(); call++) {
            int index = call;
            List<Tensor> expected = baseline.runner.run(baseline.calls.get(call));
            for (Entrant candidate : faster) {
                unlessOut(candidate, () -> {
                    candidate.runner.expect(
                            candidate.calls.get(index),
                            expected.stream().map(Tensor::type).toList());
                    List<Tensor> results = candidate.runner.run(candidate.calls.get(index));
                    for (int result = 0; result < results.size(); result++) {
                        if (!same(
                                results.get(result),
                                expected.get(result),
                                job.calls().get(index).atol())) {
                            candidate.problem = "its results differ from the baseline's";
                        }
                    }
                });
            }
        }
    }

    /** Each side may be off the check's reference by its {@code atol}. */
    private static boolean same(Tensor candidate, Tensor baseline, double atol) throws IOException {
        return Comparison.of(candidate, baseline, SAME_RESULTS).matches()
                || (atol > 0
                        && Comparison.of(candidate, baseline, new Tolerance(2 * atol, null, true))
                                .matches());
    }

    @FunctionalInterface
    private interface Turn {
        void take() throws IOException, InterruptedException, RunFailed;
    }

    private void unlessOut(Entrant candidate, Turn turn) throws IOException, InterruptedException {
        try {
            if (candidate.problem == null) {
                turn.take();
            }
        } catch (RunFailed e) {
            candidate.problem = "it did not run (" + e.diagnosis().cause() + ")";
            crashed |= e.verdict() == Evidence.Verdict.CRASHED;
        }
    }
}
