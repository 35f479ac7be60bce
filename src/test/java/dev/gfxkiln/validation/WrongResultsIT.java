package dev.gfxkiln.validation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.client.KeyPins;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.TinyOnnx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Models that IREE 3.14.0 or lavapipe really gets wrong, through the command line and the service. */
class WrongResultsIT {
    private static final String POWER = """
        func.func @main(%base: tensor<4xf32>, %exponent: tensor<4xf32>) -> tensor<4xf32> {
          %power = math.powf %base, %exponent : tensor<4xf32>
          return %power : tensor<4xf32>
        }
        """;

    /** Lavapipe ends a loop after 65,535 rounds. */
    private static final String LONG_SUM = """
        func.func @main(%x: tensor<524288xf32>) -> tensor<f32> {
          %zero = arith.constant dense<0.0> : tensor<f32>
          %sum = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
              ins(%x : tensor<524288xf32>) outs(%zero : tensor<f32>) {
          ^bb0(%value: f32, %total: f32):
            %square = arith.mulf %value, %value : f32
            %next = arith.addf %total, %square : f32
            linalg.yield %next : f32
          } -> tensor<f32>
          return %sum : tensor<f32>
        }
        """;

    private static final String COUNT = """
        func.func @count(%n: tensor<?xi32>) -> tensor<?xi32> {
          %sum = arith.addi %n, %n : tensor<?xi32>
          return %sum : tensor<?xi32>
        }
        """;

    private final Cli cli = Service.shared().cli();
    /** It goes into each model too, so that no other test's verdict applies to its bytes. */
    private final String name = "w" + UUID.randomUUID().toString().replace("-", "");

    @TempDir
    Path folder;

    @Test
    void askingForLessDoesNotLaunderAMissAndAnAdminCanLiftIt() throws IOException {
        mlir(POWER);
        assertThat(level(build(name, "cpu", "").exits(0))).isEqualTo("loaded");

        build(name, "cpu", check("main", "'4xf32=-2 -1 2 3', '4xf32=3 2 2 2'", "'4xf32=-8 1 4 9'"))
                .exits(1);

        awaitWithdrawn(name, "cpu", "rejected");
        for (String less : List.of("", check("main", "'4xf32=1 2 3 4', '4xf32=2'", "'4xf32=1 4 9 16'"))) {
            JsonNode target = target(build(name + "-other", "cpu", less).exits(1));
            assertThat(target.at("/diagnosis/cause").asText()).isEqualTo("missed-check");
            assertThat(target.at("/diagnosis/summary").asText()).contains("NaN, expected -8.0");
        }

        cli.run("revoke", name + ":1", "--lift").exits(0);
        await().atMost(Duration.ofMinutes(2))
                .untilAsserted(() -> fetch(name, "cpu").exits(0));
        build(name + "-third", "cpu", "").exits(0);
    }

    @Test
    void aCorrectedExpectClearsTheDoubtAndAVerifiedBundleOutlastsIt() throws IOException {
        mlir(POWER);
        String verifying = check("main", "'4xf32=1 2 3 4', '4xf32=2'", "'4xf32=1 4 9 16'");
        build(name + "-verified", "cpu", verifying).exits(0);
        build(name + "-loaded", "cpu", "").exits(0);

        build(name, "cpu", check("main", "'4xf32=1 2 3 4', '4xf32=3'", "'4xf32=1 8 27 65'"))
                .exits(1);
        awaitWithdrawn(name + "-loaded", "cpu", "rejected");
        fetch(name + "-verified", "cpu").exits(0);
        build(name + "-verified", "cpu", verifying).exits(0);

        build(name, "cpu", check("main", "'4xf32=1,2,3,4', '4xf32=3'", "'4xf32=1 8 27 64'"))
                .exits(0);
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> fetch(name + "-loaded", "cpu").exits(0));
    }

    @Test
    void onnxruntimeCatchesWhatIreeGetsWrongOnEveryBackEndAndSaysWhoIsWrong() throws IOException {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.power(name));
        JsonNode guessed = target(build(name, "cpu", "").exits(1));
        assertThat(guessed.at("/diagnosis/summary").asText()).contains("on seeded inputs against onnxruntime", "NaN");

        String positive = "'4xf32=1 2 3 4', '4xf32=2'";
        JsonNode own = target(build(name, "cpu", check(name, positive, "")).exits(0));
        assertThat(own.path("level").asText()).isEqualTo("verified");
        assertThat(own.path("reference").asText()).isEqualTo("onnxruntime");

        JsonNode mistyped =
                target(build(name + "-typo", "cpu", check(name, "'4xf32=1 2 3 4', '4xf32=3'", "'4xf32=1 8 27 65'"))
                        .exits(1));
        assertThat(mistyped.at("/diagnosis/cause").asText()).isEqualTo("wrong-expect");
        build(name + "-after", "cpu", check(name, positive, "")).exits(0);

        build(name + "-right", "cpu", check(name, "'4xf32=-2 -1 2 3', '4xf32=3 2 2 2'", "'4xf32=-8 1 4 9'"))
                .exits(1);
        awaitWithdrawn(name, "cpu", "revoked");
        awaitWithdrawn(name + "-after", "cpu", "revoked");
    }

    @Test
    void anF64StepThatRunsInF32IsNotServed() throws IOException {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.f64Step(name));

        assertThat(target(build(name, "cpu", "").exits(1))
                        .at("/diagnosis/summary")
                        .asText())
                .contains("against onnxruntime");
        assertThat(level(build(name, "cpu", "checks: [{function: " + name + ", atol: 2, repeats: 1}]")
                        .exits(0)))
                .isEqualTo("verified");
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 18})
    void anInstanceNormOverADynamicSizeIsImportedSoThatItIsRight(int opset) throws IOException {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.instanceNorm(name, opset));

        assertThat(level(build(
                                name,
                                "cpu",
                                "checks: [{function: " + name + ", inputs: [1x2x3xf32=1 2 4 -8 16 32], repeats: 1}]")
                        .exits(0)))
                .isEqualTo("verified");
    }

    @Test
    void aMissedGuessFailsTheBuildUntilAnAdminLiftsIt() throws Exception {
        requireLavapipe();
        mlir(LONG_SUM);
        Path junit = folder.resolve("junit.xml");

        JsonNode build =
                build(name, "vulkan", "", "--junit", junit.toString()).exits(1).json();

        assertThat(build.path("tagMoved").asBoolean()).isFalse();
        assertThat(build.at("/targets/0/reference").asText()).isEqualTo("iree-cpu");
        assertThat(build.at("/targets/0/diagnosis/advice").asText())
                .contains("of your own", "--lift", "a real GPU that passes overrules it");
        assertThat(junit).content().contains("failures=\"1\"");
        awaitWithdrawn(name, "vulkan", "rejected");

        cli.run("revoke", name + ":1", "--lift").exits(0);
        JsonNode lifted = target(
                cli.run("status", build.path("id").asText(), "--wait", "--json").exits(0));
        assertThat(lifted.path("level").asText()).isEqualTo("loaded");
        assertThat(lifted.at("/evidence/0/notes/0").asText()).contains("missed on seeded inputs", "lifted");
    }

    @Test
    void functionsWithNoCheckAreGuessedAtAndTheGuessesTravelWithAHeldBundle() throws Exception {
        requireLavapipe();
        mlir(Models.DIVIDE + COUNT + "func.func @reset() { return }\n");
        String spec = check("main", "'4xf32=1 2 3 4', '4xf32=2'", "'4xf32=0.5 1 1.5 2'") + "\n    skipFunctions: reset";

        JsonNode build = build(name, "vulkan,gfx1151", spec, "--accept", "inspected")
                .exits(0)
                .json();

        assertThat(build.at("/targets/0/level").asText()).as("%s", build).isEqualTo("verified");
        assertThat(build.at("/targets/0/evidence/0/checks").findValuesAsText("function"))
                .containsExactly("main", "count");
        assertThat(build.at("/targets/0/evidence/0/skippedFunctions/0").asText())
                .isEqualTo("reset");
        assertThat(build.at("/targets/1/state").asText()).isEqualTo("held");
        fetch(name, "gfx1151").exits(0);
        FetchedBundle held = FetchedBundle.open(
                folder.resolve(name + "gfx1151"), new KeyPins(folder.resolve("home"), Optional.empty(), note -> {}));
        BundleProof.Entry proof = held.proof().modules().get(0);
        assertThat(proof.skipFunctions()).containsExactly("reset");
        assertThat(proof.checks().get(1).reference()).isEqualTo(PlannedCheck.Reference.GUESSED);
        assertThat(held.blobs()
                        .get(proof.checks().get(1).check().expect().get(0).file()))
                .hasSize(32 * 4);
    }

    @Test
    void weightsThatDoNotFitOrAreForgottenAreRefusedBeforeAnyCompile() throws IOException {
        mlir(Models.SCALED.replace("f32", "f16"));
        Files.copy(Iree.file(Models.scale().get("model").get(0)), folder.resolve("w.safetensors"));

        assertThat(build(name, "cpu", "weights: {model: w.safetensors}")
                        .exits(2)
                        .err())
                .contains("'scale' is 4xf16 (8 bytes) in the model, but 4xf32 (16 bytes) in w.safetensors");
        assertThat(build(name, "cpu", check("main", "'4xf16=1'", "'4xf16=2 3 4 5'"))
                        .exits(2)
                        .err())
                .contains("scope 'model'", "its checks cannot run");
        assertThat(build(name, "cpu", "weights: {modle: w.safetensors}")
                        .exits(2)
                        .err())
                .contains("'model'", "'modle'");
        assertThat(Service.shared().api().getAll("/builds?name=" + name, Build.class))
                .isEmpty();
    }

    private void requireLavapipe() throws Exception {
        List<Device> vulkan = new Devices(Models.settings()).list(Drivers.VULKAN, Iree.toolchain(Iree.DEFAULT), folder);
        Prerequisites.require(
                vulkan.stream().allMatch(device -> device.kind() == Device.Kind.SOFTWARE),
                "lavapipe (Debian's mesa-vulkan-drivers) as the only Vulkan device");
    }

    private void mlir(String functions) throws IOException {
        Files.writeString(folder.resolve("model.mlir"), "module @" + name + " {\n" + functions + "}\n");
    }

    private static String check(String function, String inputs, String expect) {
        return "checks: [{function: " + function + ", inputs: [" + inputs + "], expect: [" + expect + "], repeats: 1}]";
    }

    private Cli.Result build(String model, String chips, String keys, String... more) throws IOException {
        String source = Files.exists(folder.resolve("model.onnx")) ? "model.onnx" : "model.mlir";
        Files.writeString(
                folder.resolve("gfxkiln.yaml"),
                "name: " + model + "\nversion: '1'\nmodules:\n  - name: model\n    source: " + source + "\n    " + keys
                        + "\n");
        return cli.run(Stream.concat(
                        Stream.of("build", folder.toString(), "--json", "--no-repair", "--chip", chips),
                        Stream.of(more))
                .toArray(String[]::new));
    }

    private Cli.Result fetch(String model, String chip) {
        return cli.run(
                "fetch",
                model + ":1",
                "--chip",
                chip,
                "--runtime",
                Iree.DEFAULT,
                "--accept",
                "inspected",
                "-o",
                folder.resolve(model + chip).toString());
    }

    private void awaitWithdrawn(String model, String chip, String state) {
        await().atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .untilAsserted(
                        () -> assertThat(fetch(model, chip).exits(3).err()).contains(state + ": "));
    }

    private static JsonNode target(Cli.Result build) {
        return build.json().at("/targets/0");
    }

    private static String level(Cli.Result build) {
        return target(build).path("level").asText();
    }
}
