package dev.gfxkiln.server.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.KernelsJob;
import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.SampleTask;
import dev.gfxkiln.tuning.TuningSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The search as a function of its results. No GPU is here, so each vmfb takes the time that the test gives it. */
class ExploreSearchTest {
    private static final Device CARD = new Device("0", "hip", "gfx1100", "A card", 0, null, Device.Kind.HARDWARE, null);
    private static final Map<String, Double> SHARES =
            Map.of("--a", 0.8, "--b", 0.9, "--c", 1.5, "wide", 0.5, "narrow", 0.7);
    private static final KernelsJob.Kernel KERNEL = new KernelsJob.Kernel(
            "key",
            "matmul",
            8,
            Iree.blob("kernel.mlir", "kernel"),
            List.of("4xf32"),
            "matcher",
            Stream.of("narrow", "wide", "broken")
                    .map(config -> new KernelsJob.Candidate(config, config, Iree.blob(TuningSpec.FILE, config)))
                    .toList());

    private static final Blob MLIR = Iree.blob("model.mlir", "model");
    private static final CompilePlan PLAN = new CompilePlan(
            "gfx942",
            new ToolchainRef("3.14.0", Sha256.of("iree"), List.of()),
            MLIR,
            List.of(),
            List.of(),
            false,
            "default",
            "",
            List.of(),
            List.of());

    private final Map<String, Task> tasks = new HashMap<>();
    private final Results results = role -> Optional.ofNullable(tasks.get(role));
    private final Map<Blob, Double> millis = new HashMap<>();

    @Test
    void gainsAreCombinedAndEachKernelGetsItsBest() {
        Exploration found = explore(List.of(), Integer.MAX_VALUE);

        assertThat(found.proposals().get(0).flags()).containsExactly("--a", "--b");
        assertThat(found.proposals().get(0).kernels())
                .map(SpecJob.Entry::config)
                .containsExactly("wide");
        assertThat(found.learnt()).containsExactly(new ExploreSearch.Remembered("key", CARD.name(), "wide"));
        assertThat(found.trials())
                .anyMatch(trial ->
                        trial.what().contains("broken") && trial.outcome().contains("shared-memory"));
    }

    @Test
    void aKernelThatThisCardKnowsCostsOneTrial() {
        List<ExploreSearch.Remembered> remembered = List.of(
                new ExploreSearch.Remembered("key", "Another card", "narrow"),
                new ExploreSearch.Remembered("key", CARD.name(), "wide"));

        assertThat(explore(remembered, Integer.MAX_VALUE).trials())
                .map(Tuning.Trial::what)
                .filteredOn(what -> what.startsWith("matmul"))
                .containsExactly("matmul: wide");
    }

    @Test
    void oneThatIsStoppedHasTheBestSoFar() {
        Exploration found = explore(List.of(), 3);

        assertThat(found.proposals().get(0).flags()).containsExactly("--a");
        assertThat(found.proposals().get(0).kernels()).isEmpty();
        assertThat(found.learnt()).isEmpty();
    }

    private Exploration explore(List<ExploreSearch.Remembered> remembered, int turns) {
        TuningBaseline module = new TuningBaseline(
                "model",
                PLAN,
                MLIR,
                Iree.blob("model.vmfb", "untuned"),
                Map.of(),
                List.of(new TimeJob.Call("main", List.of(), List.of(), 0)),
                List.of(List.of("--c"), List.of("--b"), List.of("--a")),
                null);
        ExploreSearch search = new ExploreSearch(List.of(module), remembered, new Stopwatch("now", null));
        for (int turn = 0;
                turn < turns && search.next(results, Duration.ZERO, line -> {}) instanceof Answer.Wait<Boolean> wait;
                turn++) {
            wait.jobs().forEach((role, job) -> tasks.put(role, answer(job)));
        }
        return search.look(results);
    }

    private Task answer(Job job) {
        if (job instanceof TimeJob time) {
            return SampleTask.done(new TimeJob.Timed(
                    CARD,
                    samples(time.baseline()),
                    time.candidates().stream().map(this::samples).toList(),
                    Map.of(),
                    false));
        }
        if (!(job instanceof Job.Compile compile)) {
            return SampleTask.done(new KernelsJob.Found(List.of(KERNEL)));
        }
        List<String> choices = Stream.concat(
                        compile.flags().stream(),
                        KERNEL.candidates().stream()
                                .filter(candidate -> compile.attachments().contains(candidate.spec()))
                                .map(KernelsJob.Candidate::config))
                .toList();
        if (choices.contains("broken")) {
            return SampleTask.failed(Diagnosis.of("shared-memory", Owner.COMPILER, "", ""));
        }
        Blob vmfb = Iree.blob("model.vmfb", compile.key());
        millis.put(
                vmfb,
                choices.stream()
                        .mapToDouble(choice -> SHARES.getOrDefault(choice, 1.0))
                        .reduce(10, (a, b) -> a * b));
        return SampleTask.done(new JobResult.Compiled(vmfb, Map.of(), List.of(), true, 0));
    }

    private TimeJob.Samples samples(TimeJob.Contender contender) {
        return new TimeJob.Samples(List.of(millis.getOrDefault(contender.vmfb(), 10.0)), null);
    }
}
