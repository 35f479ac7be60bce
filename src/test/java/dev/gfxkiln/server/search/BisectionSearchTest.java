package dev.gfxkiln.server.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.testing.SampleTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** How a bisection asks for its trials. BisectorTest has what it finds with the real compiler. */
class BisectionSearchTest {
    private static final BisectionSearch SEARCH = new BisectionSearch(
            compile("3.9.0"), List.of(compile("3.14.0"), compile("3.13.0")), 40, 60, List.of(), List.of());

    private static Job.Compile compile(String version) {
        Blob source = new Blob("model.mlir", Sha256.of("model"), 1);
        return new Job.Compile(
                new ToolchainRef(version, version, List.of()), "gfx1100", source, List.of("--a"), List.of());
    }

    @Test
    void otherToolchainsAreTriedBesideTheFirstTrial() {
        Answer<BisectOutcome> answer = SEARCH.next(role -> Optional.empty(), Duration.ZERO, line -> {});

        assertThat(((Answer.Wait<BisectOutcome>) answer).jobs().values())
                .hasSize(3)
                .containsAll(SEARCH.others());
    }

    @Test
    void aFaultOfTheNodeIsNotBlamedOnAFlag() {
        Diagnosis full = Diagnosis.of("disk-full", Owner.NODE, "The disk is full.", "");

        assertThat(SEARCH.next(role -> Optional.of(SampleTask.failed(full)), Duration.ZERO, line -> {}))
                .isEqualTo(new Answer.Failed<>(full));
    }

    @Test
    void whenItsTimeIsUpItClaimsNothingOfATrialThatStillRuns() {
        List<String> log = new ArrayList<>();

        Answer<BisectOutcome> answer =
                SEARCH.next(role -> Optional.of(SampleTask.running()), Duration.ofSeconds(60), log::add);

        BisectOutcome outcome = ((Answer.Done<BisectOutcome>) answer).value();
        assertThat(outcome.verdict()).isEqualTo(BisectOutcome.Verdict.UNDECIDED);
        assertThat(outcome.budgetExhausted()).isTrue();
        assertThat(outcome.toolchains())
                .map(BisectOutcome.ToolchainTrial::result)
                .containsOnly(BisectOutcome.Result.UNTRIED);
        assertThat(log).contains("    stopped: the bisection's time is up");
    }
}
