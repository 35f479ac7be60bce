package dev.gfxkiln.server.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.profile.Remedy;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.testing.SampleTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class RepairStepTest {
    private static final Blob MLIR = new Blob("model.mlir", Sha256.of("model"), 5);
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
    private static final JobResult COMPILED = new JobResult.Compiled(MLIR, Map.of(), List.of(), true, 0);
    private static final Map<String, List<String>> REMEDIES =
            Map.of("first", List.of("--a", "--b", "--c", "--d"), "second", List.of("--e"));

    private final List<List<String>> compiled = new ArrayList<>();

    @Test
    void theLikeliestThatWorksWinsInWhateverOrderTheTrialsEnd() {
        for (int seed = 0; seed < 30; seed++) {
            Answer<RepairStep.Found> answer =
                    run(List.of(), new Random(seed), flags -> flags.contains("--a") ? "first" : null);

            assertThat(repair(answer)).isEqualTo(new Repair(List.of("--b"), List.of("why --b"), 2));
        }
    }

    @Test
    void whatWorkedBeforeCostsOneCompile() {
        Repair repair = repair(run(List.of("--d"), new Random(1), flags -> flags.contains("--d") ? null : "first"));

        assertThat(repair.addedFlags()).containsExactly("--d");
        assertThat(compiled).containsExactly(List.of("--d"));
    }

    @Test
    void aSecondFailureGetsItsOwnRemedyAndOnlyWhatIsNeededStays() {
        Function<List<String>, String> both =
                flags -> !flags.contains("--a") ? "first" : flags.contains("--e") ? null : "second";
        Function<List<String>, String> one =
                flags -> flags.contains("--e") ? null : flags.contains("--a") ? "second" : "first";

        assertThat(repair(run(List.of(), new Random(1), both)).addedFlags()).containsExactly("--a", "--e");
        assertThat(repair(run(List.of(), new Random(1), one)).addedFlags()).containsExactly("--e");
    }

    @Test
    void withNoRemedyThatHelpsTheFirstFailureStands() {
        Diagnosis why = ((Answer.Failed<RepairStep.Found>) run(List.of(), new Random(1), flags -> "first")).diagnosis();

        assertThat(why.cause()).isEqualTo("first");
        assertThat(why.advice()).startsWith("No remedy helped, in 4 trials.");
    }

    @Test
    void aFaultOfTheNodeIsNotTakenForAFailedRemedy() {
        Answer<RepairStep.Found> answer =
                run(List.of(), new Random(1), flags -> flags.contains("--a") ? "disk-full" : null);

        assertThat(((Answer.Failed<RepairStep.Found>) answer).diagnosis().cause())
                .isEqualTo("disk-full");
    }

    private static Repair repair(Answer<RepairStep.Found> answer) {
        return ((Answer.Done<RepairStep.Found>) answer).value().repair();
    }

    private static Diagnosis failure(String cause) {
        return Diagnosis.of(cause, cause.equals("disk-full") ? Owner.NODE : Owner.COMPILER, "", "");
    }

    /** Ends one running trial at a time, chosen by chance. {@code cause} gives how a set of flags fails, or null. */
    private Answer<RepairStep.Found> run(List<String> learnt, Random random, Function<List<String>, String> cause) {
        RepairStep step = new RepairStep(
                PLAN,
                MLIR,
                failure("first"),
                (why, flags) -> REMEDIES.get(why.cause()).stream()
                        .filter(flag -> flags.stream()
                                .noneMatch(present -> present.flag().equals(flag)))
                        .map(flag -> new Remedy(flag, List.of(why.cause()), null, List.of(), false, "why " + flag))
                        .toList(),
                signature -> learnt,
                (results, job, output) -> new Answer.Done<>(output));
        Map<String, Task> tasks = new HashMap<>();
        List<Map.Entry<String, Job>> running = new ArrayList<>();
        Results results = role -> Optional.ofNullable(tasks.get(role));
        while (step.next(results) instanceof Answer.Wait<RepairStep.Found> wait) {
            wait.jobs().entrySet().stream()
                    .filter(job -> tasks.putIfAbsent(job.getKey(), SampleTask.running()) == null)
                    .forEach(running::add);
            Map.Entry<String, Job> ended = running.remove(random.nextInt(running.size()));
            List<String> flags = ((Job.Compile) ended.getValue()).flags();
            compiled.add(flags);
            tasks.put(
                    ended.getKey(),
                    cause.apply(flags) == null
                            ? SampleTask.done(COMPILED)
                            : SampleTask.failed(failure(cause.apply(flags))));
        }
        return step.next(results);
    }
}
