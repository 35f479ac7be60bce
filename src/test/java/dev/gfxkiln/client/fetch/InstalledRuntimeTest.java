package dev.gfxkiln.client.fetch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstalledRuntimeTest {
    @TempDir
    Path folder;

    @Test
    void readsTheReleaseOfTheWheelWhoseToolIsOnPath() throws Exception {
        Path tool = Iree.toolchain("3.14.0").runModule();
        Files.createSymbolicLink(folder.resolve("iree-run-module"), tool);

        assertThat(InstalledRuntime.find(Map.of("PATH", folder.toString()))).contains("3.14.0");
    }

    @Test
    void asksTheActivePython() throws Exception {
        Files.createSymbolicLink(
                folder.resolve("python3"),
                Path.of(Cli.offline(folder)
                        .execute("python3", "-c", "import sys; print(sys.executable)")
                        .out()
                        .strip()));
        Files.writeString(
                Files.createDirectory(folder.resolve("iree_base_runtime-3.9.0.dist-info"))
                        .resolve("METADATA"),
                "Name: iree-base-runtime\nVersion: 3.9.0\n");

        assertThat(InstalledRuntime.find(Map.of("PATH", folder.toString(), "PYTHONPATH", folder.toString())))
                .contains("3.9.0");
    }

    @Test
    void neverGuessesTheReleaseOfALooseTool() throws Exception {
        assertThat(InstalledRuntime.find(Map.of("PATH", folder.toString()))).isEmpty();

        Files.copy(Iree.toolchain("3.14.0").runModule(), folder.resolve("iree-run-module"));
        assertThatThrownBy(() -> InstalledRuntime.find(Map.of("PATH", folder.toString())))
                .hasMessageContaining("--runtime");
    }
}
