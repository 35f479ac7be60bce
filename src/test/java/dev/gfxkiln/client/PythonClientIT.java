package dev.gfxkiln.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.nio.file.Path;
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
    void itsTestsPass(@TempDir Path scratch) throws IOException {
        Cli cli = Python.with(Service.shared().cli()).with("GFXKILN_TEST_MODEL", TinyModel.shared(scratch));

        Cli.Result result =
                cli.execute("python3", "-m", "unittest", "discover", "--start-directory", "clients/python/tests");

        assertThat(result.exits(0).err()).containsPattern("Ran [1-9]\\d+ tests").doesNotContain("skipped");
    }
}
