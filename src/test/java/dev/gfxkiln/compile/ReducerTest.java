package dev.gfxkiln.compile;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Resources;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.TestJobs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReducerTest {
    @TempDir
    Path folder;

    @Test
    void aKernelThatFailsIsCutOutOfItsModel() throws Exception {
        String model = TestJobs.SQUARE.replace("@main", "@harmless") + TestJobs.unspreadable(3);

        ReduceJob.Reduced reduced = reduce(TestJobs.job("gfx1100", model));

        assertThat(reduced.subject()).isEqualTo("the dispatch main_dispatch_0");
        assertThat(text(reduced)).contains("hal.executable", "3025").doesNotContain("harmless");
        assertThat(TestJobs.failure(reduced.compile(), folder).cause()).isEqualTo("distribution");
    }

    @Test
    void anOperationWithNoLoweringStandsAlone() throws Exception {
        ReduceJob.Reduced reduced = reduce(onOldIree(TestJobs.LOPSIDED_POOL));

        assertThat(text(reduced)).contains("onnx.AveragePool").doesNotContain("onnx.Add", "31337");
        assertThat(TestJobs.failure(reduced.compile(), folder).op()).isEqualTo("onnx.AveragePool");
    }

    @Test
    void aFailureWithNoPlaceLosesOnlyItsWeights() throws Exception {
        String values = IntStream.range(0, 128).mapToObj(i -> "31337." + i).collect(joining(","));
        String inline = "func.func @table() -> tensor<128xf32> {\n%t = arith.constant dense<[" + values
                + "]> : tensor<128xf32>\nreturn %t : tensor<128xf32>\n}\n";
        Job.Compile job = onOldIree(TestJobs.TURBINE_WEIGHT + inline);

        assertThat(TestJobs.failure(job, folder).cause()).isEqualTo("constant-evaluation");
        assertThat(text(reduce(job))).contains("@table", "__elided__");
    }

    @Test
    void whatCompilesHasNoReduction() throws Exception {
        assertThat(reduce(TestJobs.job("cpu", TestJobs.SQUARE)).compile()).isNull();
    }

    @Test
    void syntaxOfAnEarlierReleaseIsTheModels() throws Exception {
        Diagnosis why = TestJobs.failure(TestJobs.job("cpu", Resources.text("models/online_attention.mlir")), folder);

        assertThat(List.of(why.cause(), why.owner())).containsExactly("older-syntax", Owner.MODEL);
    }

    private static Job.Compile onOldIree(String mlir) {
        return TestJobs.job("3.1.0", "gfx1030", Iree.blob("net.mlir", mlir), List.of());
    }

    private ReduceJob.Reduced reduce(Job.Compile job) throws Exception {
        return new Reducer(Iree.cache(), Iree.sandbox()).run(new ReduceJob(job), Iree.context(folder));
    }

    private static String text(ReduceJob.Reduced reduced) throws IOException {
        assertThat(reduced.compile()).as(reduced.subject()).isNotNull();
        return Files.readString(Iree.file(reduced.compile().source()));
    }
}
