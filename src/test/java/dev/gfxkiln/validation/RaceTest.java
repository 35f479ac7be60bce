package dev.gfxkiln.validation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.TestJobs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RaceTest {
    private static final Device CPU =
            new Device("cpu", Drivers.CPU, "cpu:x86_64", "The CPU", 0, null, Device.Kind.HARDWARE, null);

    @TempDir
    Path folder;

    @Test
    void aCandidateThatIsWrongOrDoesNotRunHasNoTime() throws Exception {
        String product = TestJobs.matmul("4096");
        TimeJob job = job(product, product, product.replace("return %product", "return %zeros"), TestJobs.matmul("8"));

        TimeJob.Timed timed = time(job, CPU);

        assertThat(timed.baseline().millis()).hasSize(2);
        assertThat(timed.candidates().get(0).millis()).hasSize(2);
        assertThat(timed.candidates().get(0).problem()).isNull();
        assertThat(timed.candidates().get(1).problem()).contains("results differ");
        assertThat(timed.candidates().get(2).problem()).contains("did not run");
        assertThat(timed.kernelMillis().keySet()).anyMatch(kernel -> kernel.contains("matmul"));
    }

    @Test
    void theSandboxLeavesTheCpuAllItsThreads() throws Exception {
        List<String> topologies = new ArrayList<>();
        for (Sandbox sandbox : List.of(Iree.sandbox(), Sandbox.none("to compare with"))) {
            try (Workspace workspace =
                    new Workspace(Iree.toolchain(Iree.DEFAULT), RunSettings.defaults(sandbox), folder)) {
                ToolCall call = workspace.call(
                        workspace.toolchain().runModule(), List.of("--dump_task_topologies"), Drivers.CPU);
                topologies.add(workspace.run(call).output().replaceFirst("(?s).*?(\\d+ worker groups).*", "$1"));
            }
        }

        assertThat(topologies.get(0)).endsWith("worker groups").isEqualTo(topologies.get(1));
    }

    @Test
    void aSoftwareDeviceIsNotTimed() throws Exception {
        TimeJob job = job(TestJobs.matmul("8"));

        assertThatThrownBy(() -> time(job, CPU.withKind(Device.Kind.SOFTWARE)))
                .hasMessageContaining("only real hardware");
    }

    private TimeJob job(String... models) throws Exception {
        List<TimeJob.Contender> all = new ArrayList<>();
        for (String model : models) {
            Job.Compile compile = TestJobs.job("cpu", model);
            all.add(new TimeJob.Contender(
                    compile.toolchain(), TestJobs.compile(compile, folder).vmfb(), Map.of()));
        }
        TimeJob.Call call = new TimeJob.Call("main", List.of(), List.of("4096x64xf16", "64x128xf16"), 0);
        return new TimeJob(CPU.chip(), all.get(0), all.subList(1, all.size()), List.of(call), 2, true, true, "test");
    }

    private TimeJob.Timed time(TimeJob job, Device device) throws Exception {
        return new Validator(Iree.cache(), Models.settings(), "test").time(job, device, Iree.context(folder));
    }
}
