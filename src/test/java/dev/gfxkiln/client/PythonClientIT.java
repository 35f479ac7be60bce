package dev.gfxkiln.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.TinyOnnx;
import dev.gfxkiln.validation.StandInHip;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Python client's own tests against the shared service. LyingStoreIT holds it to the same lies as the command line. */
class PythonClientIT {
    @Test
    void itBringsResultsBackFromVulkan(@TempDir Path scratch) throws IOException {
        String devices = Service.shared()
                .cli()
                .execute(Iree.toolchain(TinyModel.RUNTIME).runModule().toString(), "--dump_devices=vulkan")
                .out();
        Prerequisites.require(devices.contains("llvmpipe"), "lavapipe (Debian's mesa-vulkan-drivers)");
        Cli cli = Service.shared().cli().in(scratch);
        String name = TinyModel.write(scratch);
        cli.run("build", "--chip", "vulkan", "--accept", "inspected").exits(0);

        Cli.Result result = Python.run(cli, """
            import gfxkiln, numpy, sys
            add = gfxkiln.fetch(sys.argv[1], chip="vulkan", accept="inspected").load()["add"]
            print(gfxkiln.to_numpy(add.main(numpy.array([1, 2, 3, 4], numpy.float32))).tolist())
            """, name);

        assertThat(result.exits(0).out()).contains("[11.0, 22.0, 33.0, 44.0]");
    }

    @Test
    void itFindsHipInAWheelAndReachesTheSecondGpuOfTwoWithOneUuid(@TempDir Path scratch) throws Exception {
        Path lib = Files.createDirectories(scratch.resolve("_rocm_sdk_core/lib"));
        Files.copy(StandInHip.folder().resolve("libamdhip64.so"), lib.resolve("libamdhip64.so.7"));
        Cli cli = Service.shared()
                .cli()
                .with(
                        "STAND_IN_DEVICES",
                        StandInHip.environment("gfx1100", "gfx942").get("STAND_IN_DEVICES"))
                .with("STAND_IN_ONE_UUID", "1");

        Cli.Result result = Python.run(cli, """
            import gfxkiln, sys
            sys.path.append(sys.argv[2])
            print(list(gfxkiln.fetch(sys.argv[1], chip="gfx942", accept="inspected").load()))
            """, TinyModel.shared(scratch) + ":1", scratch.toString());

        assertThat(result.exits(0).out()).contains("['add']");
    }

    @Test
    void itLoadsAmdsOwnLibraryFromCondaUnasked(@TempDir Path scratch) throws IOException {
        String rocm = System.getenv("GFXKILN_TEST_ROCM");
        Prerequisites.require(rocm != null, "GFXKILN_TEST_ROCM, a folder with conda-forge's hip-runtime-amd");
        Cli cli = Service.shared().cli().with("CONDA_PREFIX", rocm).with("HIP_VISIBLE_DEVICES", "-1");

        Cli.Result result = Python.run(cli, """
            import gfxkiln, sys
            gfxkiln.fetch(sys.argv[1], chip="gfx942", accept="inspected").load()
            """, TinyModel.shared(scratch) + ":1");

        assertThat(result.exits(1).err()).contains("NoFitError", "hipErrorNoDevice");
    }

    @Test
    void itsTestsPass(@TempDir Path scratch) throws IOException {
        Cli cli = Python.with(Service.shared().cli()).with("GFXKILN_TEST_MODEL", TinyModel.shared(scratch));

        Cli.Result result =
                cli.execute("python3", "-m", "unittest", "discover", "--start-directory", "clients/python/tests");

        assertThat(result.exits(0).err()).containsPattern("Ran [1-9]\\d+ tests").doesNotContain("skipped");
    }

    @Test
    void itBuildsASpecOrAFileAsTheCommandLineDoes(@TempDir Path scratch) throws IOException {
        Path folder = Files.createDirectories(scratch.resolve("my model/docs")).getParent();
        Files.write(folder.resolve("net.onnx"), TinyOnnx.withExternalData(17, "net.data", 1));
        Files.write(folder.resolve("net.data"), TinyOnnx.externalData(0.25f));
        Files.writeString(folder.resolve("docs/labels.txt"), "yes\nno\n");
        Files.writeString(folder.resolve("mine.yaml"), "flags: [--iree-opt-const-eval=false]");
        Files.writeString(folder.resolve("gfxkiln.yaml"), """
            \ufeffname: p%s\r
            chips: cpu\r
            profile: mine.yaml\r
            files: [docs]\r
            modules:\r
              - {name: net, source: net.onnx, checks: [{function: classify, inputs: [1x64xf32=1], expect: [1x2xf32=17 18]}]}\r
            """.formatted(UUID.randomUUID()));
        Files.createSymbolicLink(folder.resolve("link.yaml"), Files.writeString(scratch.resolve("secret"), "x"));
        Files.writeString(
                folder.resolve("leaks.yaml"),
                "{name: leaks, chips: [cpu], files: [link.yaml], modules: [{name: a, source: net.onnx}]}");
        Cli cli = Service.shared().cli().in(scratch);

        Cli.Result result = Python.run(cli, """
            import gfxkiln
            print(gfxkiln.build("my model", accept="verified")["version"])
            print(gfxkiln.build("my model/net.onnx", chips=["cpu"], accept="verified")["version"])
            gfxkiln.build("my model/leaks.yaml")
            """);

        assertThat(result.exits(1).err()).contains("link.yaml is a link to");
        assertThat(result.out().lines())
                .containsExactly(
                        cli.run("build", "my model", "--json")
                                .exits(0)
                                .json()
                                .get("version")
                                .asText(),
                        cli.run("build", "my model/net.onnx", "--chip", "cpu", "--json")
                                .exits(0)
                                .json()
                                .get("version")
                                .asText());
    }
}
