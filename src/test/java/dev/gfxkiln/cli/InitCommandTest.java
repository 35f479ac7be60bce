package dev.gfxkiln.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.client.TinyModel;
import dev.gfxkiln.client.spec.Spec;
import dev.gfxkiln.client.spec.SpecFile;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.TinyOnnx;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InitCommandTest {
    private static final String MODEL = """
        // func.func @commented_out(%a: i32)
        util.global private @w = #stream.parameter.named<"model"::"w"> : tensor<4xf32>
        func.func private @helper(%a: tensor<4xf32>) -> tensor<4xf32> { return %a : tensor<4xf32> }
        func.func @main(%a: tensor<4xf32> {iree.abi.name = "a, b)"},
                        %b: tensor<2x?xi32>) -> tensor<4xf32> {
          return %a : tensor<4xf32>
        }
        """;

    @TempDir
    Path folder;

    @Test
    void writesASpecThatBuildReads() throws IOException {
        Files.write(folder.resolve("My Model.onnx"), TinyOnnx.model(17, 1, 1));

        cli().run("init", "My Model.onnx", "--chip", "GFX1100,gfx90a:xnack-").exits(0);

        assertThat(spec().name()).isEqualTo("my-model");
        assertThat(spec().chips()).containsExactly("gfx1100", "gfx90a:xnack-");
        assertThat(module().source()).isEqualTo("My Model.onnx");
        assertThat(module().checks()).as("seeded inputs prove more than ones").isEmpty();
        assertThat(draftedChecks()).singleElement().satisfies(check -> {
            assertThat(check.function()).isEqualTo(TinyOnnx.FUNCTION);
            assertThat(check.inputs()).containsExactly("1x64xf32=1");
        });
    }

    @Test
    void fixesDimensions() throws IOException {
        Files.write(folder.resolve("tiny.onnx"), TinyOnnx.model(17, 1, 1));

        assertThat(cli().run("init", "tiny.onnx", "--dimension", "bacth=4")
                        .exits(2)
                        .err())
                .contains("Did you mean 'batch'?");
        cli().run("init", "tiny.onnx", "--dimension", "batch=4").exits(0);

        assertThat(module().onnx().dimensions()).isEqualTo(Map.of("batch", 4L));
        assertThat(module().checks()).isEmpty();
    }

    @Test
    void readsTextAsSavedOnWindowsAndBytecodeAlike() throws IOException {
        Files.writeString(folder.resolve("text.mlir"), MODEL.replace("\n", "\r\n"), StandardCharsets.UTF_16);
        Files.copy(
                Iree.compile(MODEL, Iree.DEFAULT, "--compile-to=input", "--emit-mlir-bytecode"),
                folder.resolve("bytes.mlirbc"));
        Files.writeString(folder.resolve("text.irpa"), "");

        for (String model : List.of("bytes.mlirbc", "text.mlir")) {
            JsonNode functions = cli().run("init", model, "--force", "--json")
                    .exits(0)
                    .json()
                    .get("functions");
            assertThat(functions).hasSize(1);
            assertThat(functions.at("/0/name").asText()).isEqualTo("main");
            assertThat(functions.findValues("dimensions")).hasToString("[[\"4\"], [\"2\",\"?\"]]");
        }
        assertThat(module().weights()).isEqualTo(Map.of("model", List.of("text.irpa")));
    }

    @Test
    void readsTorchTypes() throws IOException {
        Files.writeString(
                folder.resolve("m.mlir"), "func.func @forward(%ids: !torch.vtensor<[1,?],si64>) {\n  return\n}\n");

        cli().run("init", "m.mlir").exits(0);

        assertThat(draftedChecks().get(0).inputs()).containsExactly("1x8xi64=1");
    }

    @Test
    void keepsAnExistingSpecAndRefusesWhatIsNoModel() throws IOException {
        Files.writeString(folder.resolve("m.mlir"), MODEL);
        Files.writeString(folder.resolve("gfxkiln.yaml"), "mine");
        Files.writeString(folder.resolve("empty.mlir"), "\n");
        Files.write(folder.resolve("cut.onnx"), Arrays.copyOf(TinyOnnx.model(17, 1, 1), 200));

        assertThat(cli().run("init", "m.mlir").exits(2).err()).contains("--force");
        assertThat(cli().run("init", "empty.mlir", "--force").exits(2).err()).contains("is empty");
        assertThat(cli().run("init", "cut.onnx", "--force").exits(2).err()).contains("is cut off");
        assertThat(cli().run("init", "absent.mlir", "--force").exits(2).err()).contains("does not exist");
        assertThat(folder.resolve("gfxkiln.yaml")).hasContent("mine");
    }

    @Test
    void itFollowsOnlyTheLinkThatWasNamed() throws IOException {
        TinyModel.write(folder);
        Path in = Files.createDirectory(folder.resolve("in"));
        Path model = Files.createSymbolicLink(in.resolve("add.mlir"), folder.resolve("add.mlir"));
        Path weights = Files.createSymbolicLink(in.resolve("add.safetensors"), folder.resolve("bias.safetensors"));
        Path spec = Files.createSymbolicLink(in.resolve("gfxkiln.yaml"), folder.resolve("elsewhere"));

        cli().run("init", "in/add.mlir").exits(2);
        assertThat(cli().run("init", "in/add.mlir", "--force").exits(2).err())
                .contains(weights + " is a symbolic link");
        Files.delete(weights);
        cli().run("init", "in/add.mlir", "--force").exits(0);

        assertThat(folder.resolve("elsewhere")).doesNotExist();
        assertThat(spec).content().contains(model.toString());
    }

    private Cli cli() {
        return Cli.offline(folder.resolve("home")).in(folder);
    }

    /** The checks that the draft has once its comment marks are taken off them. */
    private List<Spec.CheckEntry> draftedChecks() throws IOException {
        Path file = folder.resolve("gfxkiln.yaml");
        String[] halves = Files.readString(file).split("(?=# checks:)", 2);
        Files.writeString(file, halves[0] + halves[1].replaceAll("(?m)^( *)# ", "$1"));
        return module().checks();
    }

    private Spec spec() throws IOException {
        return SpecFile.read(".", folder).spec();
    }

    private Spec.ModuleEntry module() throws IOException {
        return spec().modules().get(0);
    }
}
