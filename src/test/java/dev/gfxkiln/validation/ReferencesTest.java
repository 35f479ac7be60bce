package dev.gfxkiln.validation;

import static dev.gfxkiln.validation.Models.check;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Check;
import dev.gfxkiln.api.Evidence;
import dev.gfxkiln.api.Job;
import dev.gfxkiln.api.JobResult;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.PlannedCheck;
import dev.gfxkiln.api.PlannedCheck.Reference;
import dev.gfxkiln.api.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.tensor.TensorText;
import dev.gfxkiln.testing.Iree;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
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
                .containsExactly(Reference.GIVEN, Reference.GENERATED, Reference.NONE, Reference.NONE, Reference.NONE);
        assertThat(planned.get(0).check()).isEqualTo(given);
        TensorValue made = planned.get(1).check().expect().get(0);
        assertThat(made.type()).isEqualTo("4xf32");
        assertThat(Iree.file(made.file()))
                .hasSameBinaryContentAs(TensorText.parse("4xf32=0.5 1 1.5 2")
                        .write(folder.resolve("wanted"))
                        .file());
        assertThat(planned.get(2).note()).contains("is constant");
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
            func.func @flat(%x: tensor<4xf32>) -> tensor<4xf32> {
              %y = arith.subf %x, %x : tensor<4xf32>
              return %y : tensor<4xf32>
            }
            func.func @tokens(%x: tensor<4xi32>) -> tensor<4xi32> { return %x : tensor<4xi32> }
            func.func @open(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
            """;
        JobResult.Referenced guessed = references(mlir, Map.of());

        assertThat(guessed.checks()).singleElement().satisfies(planned -> {
            assertThat(planned.check().function()).isEqualTo("root");
            assertThat(planned.reference()).isEqualTo(Reference.GUESSED);
        });
        assertThat(guessed.notes()).singleElement().asString().contains("flat", "is constant");
        assertThat(references(mlir, Map.of())).isEqualTo(guessed);

        Job.Validate job = Models.job(Models.compile(mlir, "cpu", Iree.DEFAULT), Map.of(), guessed.checks(), List.of());
        assertThat(Models.validate(job, once(), Host.cpu(), folder).level()).isEqualTo(Level.VERIFIED);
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
        Evidence evidence = Models.validate(job, once(), Host.cpu(), folder);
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
        assertThat(references("func.func @main(%n: i32) -> i32 { return %n : i32 }", Map.of())
                        .notes())
                .singleElement()
                .asString()
                .contains("static float inputs");
    }

    private static RunSettings once() {
        return new RunSettings(Iree.sandbox(), List.of(), Map.of(), List.of(), Duration.ofMinutes(1), Duration.ZERO);
    }

    private JobResult.Referenced references(String mlir, Map<String, List<Blob>> weights, Check... checks)
            throws IOException, InterruptedException {
        // References ignore the emulator, or this one would fail them all.
        RunSettings settings = new RunSettings(
                Iree.sandbox(), List.of("false"), Map.of(), List.of(), Duration.ofMinutes(1), Duration.ofMinutes(1));
        return new References(Iree.cache(), settings)
                .run(
                        new Job.Reference(Models.compile(mlir, "cpu", Iree.DEFAULT), weights, List.of(checks)),
                        Iree.context(folder));
    }
}
