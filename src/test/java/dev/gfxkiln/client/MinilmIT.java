package dev.gfxkiln.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import java.io.File;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The example from its ONNX file on the hub to embeddings from the Python client, against onnxruntime's. */
class MinilmIT {
    @Test
    void givesTheEmbeddingsOfOnnxruntime() {
        Prerequisites.require(
                "1".equals(System.getenv("GFXKILN_TEST_EVERYTHING")),
                "the Hugging Face hub, which is used only with GFXKILN_TEST_EVERYTHING=1");
        String name = "minilm-" + UUID.randomUUID();
        Cli cli = Python.with(Service.shared().cli());
        cli.run("build", "examples/minilm", "--name", name, "--chip", "cpu", "--accept", "verified")
                .exits(0);

        Path libraries = Python.libraries(cli, Path.of("examples/minilm/requirements.txt"));
        Cli.Result compared = cli.with(
                        "PYTHONPATH",
                        libraries + File.pathSeparator + cli.environment().get("PYTHONPATH"))
                .execute("python3", "examples/minilm/compare.py", "--model", name, "--chip", "cpu");

        assertThat(compared.exits(0).out()).contains("verified", "The largest difference from onnxruntime");
    }
}
