package dev.gfxkiln.validation;

import static dev.gfxkiln.validation.Models.check;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.build.OnnxOptions;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.CheckPlan;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.check.PlannedCheck.Reference;
import dev.gfxkiln.api.check.ReferenceSource;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.tensor.Arithmetic;
import dev.gfxkiln.tensor.TensorText;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.TinyOnnx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReferencesTest {
    @TempDir
    Path folder;

    @Test
    void makesWhatIsMissingAndSaysWhatProvesNothing() throws Exception {
        Check given = check("main", 1, List.of("4xf32=1", "4xf32=1"), "4xf32=1");
        List<PlannedCheck> planned = references(
                        Models.DIVIDE,
                        Map.of(),
                        given,
                        check("main", 1, List.of("4xf32=1 2 3 4", "4xf32=2")),
                        check("main", 1, List.of("4xf32=3", "4xf32=2")),
                        check("main", 1, List.of("4xf32=0 1 2 3", "4xf32=0 1 1 1")),
                        check("other", 1, List.of()))
                .checks();

        assertThat(planned)
                .extracting(PlannedCheck::reference)
                .containsExactly(
                        Reference.GIVEN, Reference.GENERATED, Reference.GENERATED, Reference.NONE, Reference.NONE);
        assertThat(planned.get(1).source()).isEqualTo(ReferenceSource.IREE_CPU);
        assertThat(planned.get(0).check()).isEqualTo(given);
        TensorValue made = planned.get(1).check().expect().get(0);
        assertThat(made.type()).isEqualTo("4xf32");
        assertThat(Iree.file(made.file()))
                .hasSameBinaryContentAs(TensorText.parse("4xf32=0.5 1 1.5 2")
                        .write(folder.resolve("wanted"))
                        .file());

        assertThat(planned.get(3).note()).contains("NaN");
        assertThat(planned.get(4).note()).contains("no function other");
    }

    @Test
    void guessesSeededInputsThatThenVerify() throws Exception {
        String mlir = """
            func.func @root(%x: tensor<64xf32>) -> tensor<64xf32> {
              %y = math.sqrt %x : tensor<64xf32>
              return %y : tensor<64xf32>
            }
            func.func @tokens(%x: tensor<4xi32>) -> tensor<4xi32> { return %x : tensor<4xi32> }
            func.func @open(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
            """;
        JobResult.Referenced guessed = references(mlir, Map.of());

        assertThat(guessed.checks())
                .allMatch(planned -> planned.reference() == Reference.GUESSED)
                .extracting(planned -> planned.check().function() + " "
                        + planned.check().inputs().get(0).type())
                .containsExactlyInAnyOrder("root 64xf32", "tokens 4xi32", "open 32xf32");
        assertThat(guessed.notes()).isEmpty();
        assertThat(references(mlir, Map.of())).isEqualTo(guessed);

        Job.Validate job = Models.job(Models.compile(mlir, "cpu", Iree.DEFAULT), Map.of(), guessed.checks(), List.of());
        assertThat(Models.validate(job, once(), HostFacts.cpu(), folder).level())
                .isEqualTo(Level.VERIFIED);
    }

    @Test
    void guessesForAPyTorchExportWhichDeclaresNoSignature() throws Exception {
        String mlir = """
            func.func @main(%x: !torch.vtensor<[2,3],f32>) -> !torch.vtensor<[2,3],f32> {
              %y = torch.aten.tanh %x : !torch.vtensor<[2,3],f32> -> !torch.vtensor<[2,3],f32>
              return %y : !torch.vtensor<[2,3],f32>
            }
            """;
        List<PlannedCheck> guessed = references(mlir, Map.of()).checks();
        assertThat(guessed).extracting(planned -> planned.check().function()).containsExactly("main");

        Job.Validate job = Models.job(Models.compile(mlir, "cpu", Iree.DEFAULT), Map.of(), guessed, List.of());
        Evidence evidence = Models.validate(job, once(), HostFacts.cpu(), folder);
        assertThat(evidence.level()).as("%s", evidence).isEqualTo(Level.VERIFIED);
        assertThat(evidence.timings()).as("%s", evidence).hasSize(1);
    }

    @Test
    void whatCannotBeMadeIsANoteAndNotAFailure() throws Exception {
        Check check = check("main", 1, List.of("4xf32=1 2 3 4"));

        assertThat(references(Models.SCALED, Map.of(), check).checks().get(0).note())
                .contains("no weights for scope 'model'");
        assertThat(references("func.func @main() { no.such.op }", Map.of(), check)
                        .checks()
                        .get(0)
                        .note())
                .contains("does not compile for the CPU");
        assertThat(references("func.func @main(%n: i32) { return }", Map.of()).notes())
                .singleElement()
                .asString()
                .contains("takes and returns plain tensors");
    }

    @Test
    void aToleranceAloneAppliesToSeededInputs() throws Exception {
        Check loose = new Check("main", List.of(), List.of(), 0.5, null, 1, false);

        assertThat(references(Models.DIVIDE, Map.of(), loose).checks())
                .singleElement()
                .satisfies(planned -> {
                    assertThat(planned.check().inputs()).hasSize(2);
                    assertThat(planned.check().atol()).isEqualTo(0.5);
                    assertThat(planned.unasked()).isFalse();
                });
    }

    /** Rounding flips a few of many such elements on any device, and must not be taken for a wrong result. */
    @Test
    void elementsThatSitOnAStepAreExcused() throws Exception {
        String mlir = """
            func.func @main(%x: tensor<65536xf32>) -> tensor<65536xi32> {
              %scale = arith.constant dense<255.0> : tensor<65536xf32>
              %scaled = arith.mulf %x, %scale : tensor<65536xf32>
              %y = arith.fptosi %scaled : tensor<65536xf32> to tensor<65536xi32>
              return %y : tensor<65536xi32>
            }
            """;
        List<PlannedCheck> checks = references(mlir, Map.of()).checks();

        Evidence rounded = validate(mlir.replace("255.0", "255.0001"), checks);
        assertThat(rounded.level()).as("%s", rounded).isEqualTo(Level.VERIFIED);
        assertThat(rounded.checks().get(0).results().get(0).off()).isPositive();
        assertThat(validate(mlir.replace("255.0", "255.1"), checks).verdict()).isEqualTo(Evidence.Verdict.REJECTED);
    }

    @Test
    void onnxruntimeRunsTheUsersFileWithItsExternalDataAndSecondsEachExpect() throws Exception {
        Blob data = Iree.blob("shards/w.bin", TinyOnnx.externalData(0.5f));
        Blob model = Iree.blob("model.onnx", TinyOnnx.withExternalData(17, data.name(), 1));
        List<String> ones = List.of("1x64xf32=1");

        List<PlannedCheck> written = onnxReferences(
                model,
                List.of(data),
                check(TinyOnnx.FUNCTION, 1, ones),
                check(TinyOnnx.FUNCTION, 1, ones, "1x2xf32=0"));

        for (PlannedCheck computed : List.of(written.get(0), written.get(1).secondOpinion())) {
            assertThat(computed.source()).isEqualTo(ReferenceSource.ONNXRUNTIME);
            assertThat(Iree.file(computed.check().expect().get(0).file()))
                    .hasSameBinaryContentAs(TensorText.parse("1x2xf32=33 34")
                            .write(folder.resolve("wanted"))
                            .file());
        }
        assertThat(onnxReferences(model, List.of(data)))
                .extracting(planned -> planned.check().inputs().get(0).type())
                .containsExactly("2x64xf32");
    }

    @Test
    void aTextModelsTwoTokenTypesDoNotNarrowItsGuessedTokens() throws Exception {
        List<PlannedCheck> guessed = onnxReferences(Iree.blob("text.onnx", TinyOnnx.embedding()), List.of());

        // The first element of a guessed input is its largest.
        List<Byte> largest = new ArrayList<>();
        for (TensorValue input : guessed.get(0).check().inputs()) {
            largest.add(Files.readAllBytes(Iree.file(input.file()))[0]);
        }
        assertThat(largest).containsExactly((byte) 7, (byte) 1);
    }

    private List<PlannedCheck> onnxReferences(Blob model, List<Blob> data, Check... checks) throws Exception {
        Job.OnnxReference job =
                new Job.OnnxReference(model, new OnnxOptions(data, null, Map.of()), TinyOnnx.FUNCTION, plan(checks));
        return new References(Iree.cache(), Models.settings())
                .run(job, Iree.context(folder))
                .checks();
    }

    private Evidence validate(String mlir, List<PlannedCheck> checks) throws Exception {
        Job.Validate job = Models.job(Models.compile(mlir, "cpu", Iree.DEFAULT), Map.of(), checks, List.of());
        return Models.validate(job, once(), HostFacts.cpu(), folder);
    }

    private static CheckPlan plan(Check... checks) {
        return new CheckPlan(List.of(checks), List.of(), Arithmetic.F32);
    }

    private static RunSettings once() {
        return new RunSettings(
                Iree.sandbox(),
                List.of(),
                Map.of(),
                List.of(),
                DriverLibraries.NONE,
                Duration.ofMinutes(1),
                Duration.ZERO);
    }

    private JobResult.Referenced references(String mlir, Map<String, List<Blob>> weights, Check... checks)
            throws IOException, InterruptedException {
        // References ignore the emulator, or this one would fail them all.
        RunSettings settings = new RunSettings(
                Iree.sandbox(),
                List.of("false"),
                Map.of(),
                List.of(),
                DriverLibraries.NONE,
                Duration.ofMinutes(1),
                Duration.ofMinutes(1));
        return new References(Iree.cache(), settings)
                .run(
                        new Job.Reference(Models.compile(mlir, "cpu", Iree.DEFAULT), weights, plan(checks)),
                        Iree.context(folder));
    }
}
