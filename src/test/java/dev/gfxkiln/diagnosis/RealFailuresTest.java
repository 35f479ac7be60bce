package dev.gfxkiln.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.profile.TargetFlags;
import dev.gfxkiln.testing.Iree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Provokes each failure with IREE itself, so that a release that changes its wording fails here. */
class RealFailuresTest {
    private static final String SQUARE = """
        func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
          %0 = arith.mulf %a, %a : tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """;
    private static final String F8 = """
        func.func @main(%a: tensor<4xf8E4M3FNUZ>) -> tensor<4xf32> {
          %0 = arith.extf %a : tensor<4xf8E4M3FNUZ> to tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """;
    private static final String WEIGHTED = """
        util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<4xf32>
        func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
          %w = util.global.load @w : tensor<4xf32>
          %0 = arith.mulf %a, %w : tensor<4xf32>
          return %0 : tensor<4xf32>
        }
        """;
    private static final Diagnoser DIAGNOSER = Diagnoser.withRules(List.of());
    private static final String OLDER = "3.9.0";

    @TempDir
    static Path folder;

    @BeforeAll
    static void writeInputs() throws IOException {
        Map<String, String> texts = Map.of(
                "square.mlir",
                SQUARE,
                "f8.mlir",
                F8,
                "empty.mlir",
                "",
                "cut.mlir",
                SQUARE.substring(0, 60),
                "invalid.mlir",
                SQUARE.replace("mulf", "muli"),
                "alien.mlir",
                SQUARE.replace("arith", "alien"),
                "text.irpa",
                SQUARE.repeat(3));
        for (Map.Entry<String, String> text : texts.entrySet()) {
            Files.writeString(folder.resolve(text.getKey()), text.getValue());
        }
        Files.write(folder.resolve("future.mlirbc"), new byte[] {'M', 'L', (byte) 0xef, 'R', 99, 'x', 0});
        Files.write(folder.resolve("cut.mlirbc"), new byte[] {'M', 'L', (byte) 0xef, 'R', 13, 'x', 0, 1, 99});
        Files.copy(compile(SQUARE, Iree.DEFAULT, "cpu"), folder.resolve("cpu.vmfb"));
        Files.copy(compile(SQUARE, OLDER, "cpu"), folder.resolve("older.vmfb"));
        Files.copy(compile(SQUARE, Iree.DEFAULT, "gfx1100"), folder.resolve("hip.vmfb"));
        Files.copy(compile(WEIGHTED, Iree.DEFAULT, "cpu"), folder.resolve("weighted.vmfb"));
    }

    private static Path compile(String model, String version, String chip) {
        return Iree.compile(
                model,
                version,
                TargetFlags.plain(ChipCatalog.standard().parse(chip), version).toArray(String[]::new));
    }

    /** The log alone must do, as when somebody pastes it. */
    private static String cause(Path tool, String arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(tool.toString()));
        command.addAll(List.of(arguments.split(" ")));
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        Diagnosis diagnosis = DIAGNOSER.diagnose(process.getInputStream(), Facts.NONE);
        process.waitFor();
        return diagnosis.cause();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        3.14.0 | square.mlir HIP                                                        | none
        3.14.0 | square.mlir --iree-hal-target-backends=llvm-cpu                        | none
        3.14.0 | empty.mlir HIP                                                         | model-empty
        3.14.0 | cut.mlir HIP                                                           | model-syntax
        3.14.0 | cut.mlirbc HIP                                                         | model-cut-off
        3.14.0 | future.mlirbc HIP                                                      | mlir-bytecode-version
        3.14.0 | absent.mlir HIP                                                        | model-missing
        3.14.0 | invalid.mlir HIP                                                       | model-invalid
        3.14.0 | alien.mlir HIP                                                         | unknown-op
        3.14.0 | f8.mlir HIP                                                            | f8-type
        3.14.0 | square.mlir                                                            | no-target
        3.14.0 | square.mlir --iree-hal-target-device=hipp                              | unknown-backend
        3.14.0 | square.mlir --iree-hal-target-device=cuda --iree-cuda-target=sm_90     | unsupported-target
        3.14.0 | square.mlir --iree-hal-target-device=vulkan --iree-vulkan-target=nova  | unsupported-target
        3.9.0  | square.mlir --iree-hal-target-device=hip --iree-hip-target=gfx1030     | unsupported-target
        3.14.0 | square.mlir HIP --iree-hip-target=gfx1100                              | unknown-flag
        3.14.0 | square.mlir HIP --iree-opt-level=O9                                    | bad-flag-value
        3.14.0 | square.mlir HIP stray                                                  | stray-argument
        3.14.0 | square.mlir HIP --iree-rocm-target-features=+wings                     | bad-target-feature
        3.14.0 | square.mlir HIP --iree-preprocessing-pass-pipeline=builtin.module(cse  | bad-pass-pipeline
        3.14.0 | square.mlir HIP --iree-codegen-tuning-spec-path=absent.mlir            | spec-missing
        3.14.0 | square.mlir HIP --iree-codegen-transform-dialect-library=cut.mlir      | spec-invalid
        3.14.0 | square.mlir HIP --iree-codegen-tuning-spec-path=square.mlir            | spec-invalid
        3.14.0 | square.mlir HIP -o /dev/full                                           | disk-full
        """)
    void explainsTheCompiler(String version, String arguments, String cause) throws Exception {
        String whole = arguments.replace("HIP", "--iree-hal-target-device=hip --iree-rocm-target=gfx1100")
                + (arguments.contains(" -o ") ? "" : " -o out.vmfb");
        assertThat(cause(Iree.toolchain(version).compiler(), whole)).isEqualTo(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        3.14.0 | --module=cpu.vmfb --function=main --input=4xf32=2 --expected_output=4xf32=4 | none
        3.14.0 | --module=cpu.vmfb --function=main --input=4xf32=2 --expected_output=4xf32=5 | wrong-numbers
        3.14.0 | --module=cpu.vmfb --function=main --input=4xf32=2 --expected_output=5xf32=4 | wrong-shape
        3.14.0 | --module=cpu.vmfb --function=main --input=5xf32=2                           | bad-input
        3.14.0 | --module=cpu.vmfb --function=other                                          | function-missing
        3.14.0 | --module=cpu.vmfb --device=abacus                                           | driver-missing
        3.14.0 | --module=older.vmfb                                                         | runtime-version
        3.9.0  | --module=cpu.vmfb                                                           | runtime-version
        3.14.0 | --module=hip.vmfb --device=local-task                                       | wrong-backend
        3.14.0 | --module=square.mlir                                                        | vmfb-damaged
        3.14.0 | --module=weighted.vmfb --function=__init                                    | weights-missing
        3.14.0 | --module=weighted.vmfb --function=__init --parameters=model=text.irpa       | weights-damaged
        """)
    void explainsTheRuntime(String version, String arguments, String cause) throws Exception {
        assertThat(cause(Iree.toolchain(version).runModule(), arguments)).isEqualTo(cause);
    }
}
