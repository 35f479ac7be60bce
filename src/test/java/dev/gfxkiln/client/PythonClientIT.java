package dev.gfxkiln.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Python client's own tests against the shared service. LyingStoreIT holds it to the same lies as the command line. */
class PythonClientIT {
    @Test
    void itsTestsPass(@TempDir Path scratch) throws IOException {
        Cli cli = Python.with(Service.shared().cli()).with("GFXKILN_TEST_MODEL", TinyModel.shared(scratch));

        Cli.Result result =
                cli.execute("python3", "-m", "unittest", "discover", "--start-directory", "clients/python/tests");

        assertThat(result.exits(0).err()).containsPattern("Ran [1-9]\\d+ tests").doesNotContain("skipped");
    }
}
