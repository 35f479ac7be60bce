package dev.gfxkiln.bisect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.profile.TargetFlags;
import dev.gfxkiln.server.search.BisectionSearch;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.StepDriver;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BisectorTest {
    private static final String PIPELINE = "--iree-preprocessing-pass-pipeline=";
    private static final String LIBRARY = "--iree-codegen-transform-dialect-library=absent.mlir";
    private static final String MODEL = """
        func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
          %0 = arith.mulf %a, %a : tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """;

    @TempDir
    Path folder;

    private static Job.Compile compile(String model, String... flags) {
        List<String> all =
                new ArrayList<>(TargetFlags.plain(ChipCatalog.standard().parse("gfx1100"), Iree.DEFAULT));
        all.addAll(List.of(flags));
        return new Job.Compile(Iree.ref(Iree.DEFAULT), "gfx1100", Iree.blob("model.mlir", model), all, List.of());
    }

    private BisectOutcome bisect(Job.Compile failing, List<Job.Compile> others, int compiles, int seconds)
            throws Exception {
        Compiler compiler = new Compiler(Iree.cache(), Iree.sandbox());
        return new StepDriver(job -> job instanceof Job.Probe probe
                        ? compiler.probe(probe, Iree.context(folder))
                        : compiler.compile((Job.Compile) job, Iree.context(folder)))
                .finish(results -> new BisectionSearch(failing, others, compiles, seconds, List.of(), List.of())
                        .next(results, Duration.ZERO, line -> {}));
    }

    @Test
    void findsThreeFaultsThatHideOneAnother() throws Exception {
        BisectOutcome outcome = bisect(
                compile(
                        MODEL,
                        "--iree-opt-const-eval=false",
                        LIBRARY,
                        PIPELINE + "builtin.module(cse,util.func(no-such-pass),canonicalize)",
                        "--no-such-flag"),
                List.of(),
                40,
                600);
        assertThat(outcome.verdict()).isEqualTo(BisectOutcome.Verdict.MINIMAL);
        assertThat(outcome.culprits())
                .containsExactly(LIBRARY, PIPELINE + "builtin.module(util.func(no-such-pass))", "--no-such-flag");
        assertThat(outcome.drops())
                .map(drop -> drop.failure().cause())
                .containsExactly("spec-missing", "bad-pass-pipeline", "unknown-flag");
        assertThat(outcome.workingFlags())
                .endsWith("--iree-opt-const-eval=false", PIPELINE + "builtin.module(cse,canonicalize)");
    }

    @Test
    void blamesNoFlagForABrokenModel() throws Exception {
        BisectOutcome outcome =
                bisect(compile(MODEL.replace("mulf", "muli"), "--iree-opt-const-eval=false"), List.of(), 40, 600);
        assertThat(outcome.verdict()).isEqualTo(BisectOutcome.Verdict.NOT_THE_FLAGS);
        assertThat(outcome.culprits()).isEmpty();
    }

    @Test
    void saysWhenTheFailureDoesNotRepeat() throws Exception {
        assertThat(bisect(compile(MODEL), List.of(), 40, 600).verdict())
                .isEqualTo(BisectOutcome.Verdict.NOT_REPRODUCED);
    }

    @Test
    void claimsNothingThatTheBudgetLeftUntried() throws Exception {
        BisectOutcome outcome = bisect(compile(MODEL, LIBRARY), List.of(compile(MODEL), compile(MODEL)), 3, 600);
        assertThat(outcome.compiles()).isEqualTo(3);
        assertThat(outcome.verdict()).isEqualTo(BisectOutcome.Verdict.UNDECIDED);
        assertThat(outcome.budgetExhausted()).isTrue();
        assertThat(outcome.culprits()).isEmpty();
        assertThat(outcome.toolchains())
                .map(BisectOutcome.ToolchainTrial::result)
                .containsExactly(BisectOutcome.Result.WORKS, BisectOutcome.Result.UNTRIED);
        assertThat(bisect(compile(MODEL, LIBRARY), List.of(), 40, 0).compiles()).isZero();
    }
}
