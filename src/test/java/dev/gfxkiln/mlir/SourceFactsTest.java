package dev.gfxkiln.mlir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.tensor.Arithmetic;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.weights.Parameter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceFactsTest {
    private static final String HALF_INSIDE = """
        !half = tensor<2x4xf16>
        util.global private @w = #stream.parameter.named<"model"::"a b.w\\C3\\A9"> : !half
        // util.global private @old = #stream.parameter.named<"model"::"old"> : tensor<4xf32>
        util.global private @n =
            #flow.parameter.named<"count">
            : tensor<i32>
        func.func @main(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
          %w = util.global.load @w : !half
          %h = arith.truncf %x
              : tensor<2x4xf32> to !half
          %p = arith.mulf %h, %w : !half
          %y = arith.extf %p : !half to tensor<2x4xf32>
          return %y : tensor<2x4xf32>
        }
        """;

    private static final SourceFacts FACTS = new SourceFacts(
            Map.of(
                    "model", List.of(new Parameter("a b.w\u00e9", "f16", List.of(2L, 4L), 16)),
                    "", List.of(new Parameter("count", "i32", List.of(), 4))),
            Arithmetic.F16,
            false);

    @Test
    void readsTheSameFromTextHoweverItIsSavedAndFromBytecode() throws IOException {
        Path bytecode = Iree.compile(HALF_INSIDE, Iree.DEFAULT, "--compile-to=input", "--emit-mlir-bytecode");

        assertThat(ModelText.isBytecode(bytecode)).isTrue();
        for (byte[] saved : List.of(
                HALF_INSIDE.getBytes(UTF_8),
                ("\ufeff" + HALF_INSIDE.replace("\n", "\r\n")).getBytes(UTF_8),
                HALF_INSIDE.getBytes(StandardCharsets.UTF_16),
                Files.readAllBytes(bytecode))) {
            assertThat(read(saved)).isEqualTo(FACTS);
        }
    }

    @Test
    void cutOrGarbledBytecodeIsLeftToTheCompiler() throws IOException {
        byte[] whole = Files.readAllBytes(
                Iree.compile(HALF_INSIDE, Iree.DEFAULT, "--compile-to=input", "--emit-mlir-bytecode"));
        Random random = new Random(7);

        for (int round = 0; round < 2000; round++) {
            byte[] spoilt = Arrays.copyOf(whole, 5 + random.nextInt(whole.length - 4));
            spoilt[4 + random.nextInt(spoilt.length - 4)] = (byte) random.nextInt();
            assertThat(read(spoilt).parameters()).hasSizeLessThanOrEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        %0 = arith.addi %a, %b : tensor<4xi32>                                                   | EXACT
        %0 = linalg.matmul ins(%a, %b : tensor<4x4xf16>, tensor<4x4xf16>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32> | F32
        %0 = util.global.load @w : tensor<4xbf16>                                                | EXACT
        %0 = arith.mulf %a, %b : bf16 loc("a f32 model":1:1)                                     | BF16
        %0:2 = torch.aten.max.dim %a : !torch.vtensor<[4],f32> -> !torch.vtensor<[?],f16>        | F16
        %0 = torch.operator "onnx.Transpose"(%a) : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16> | EXACT
        %0 = torch.operator "onnx.DequantizeLinear"(%a) : (!torch.vtensor<[4],si8>) -> !torch.vtensor<[4],f32> | F32
        %0 = torch.operator "onnx.QuantizeLinear"(%a) : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],si8> | QUANTIZED
        %0 = arith.truncf %a : tensor<4xf32> to tensor<4xf8E4M3FN>                               | QUANTIZED
        """)
    void onlyAnOperationThatRoundsCounts(String operation, Arithmetic arithmetic) throws IOException {
        assertThat(read(operation.getBytes(UTF_8)).arithmetic()).isEqualTo(arithmetic);
    }

    @Test
    void tooManyParametersAreRefused() {
        String many = IntStream.rangeClosed(0, SourceScan.MAX_PARAMETERS)
                .mapToObj(index -> "util.global @w = #flow.parameter.named<\"w" + index + "\"> : tensor<4xf32>\n")
                .collect(joining());

        assertThatThrownBy(() -> read(many.getBytes(UTF_8))).hasMessageContaining("more than 50000 parameters");
    }

    private static SourceFacts read(byte[] source) throws IOException {
        return SourceFacts.read(new ByteArrayInputStream(source));
    }
}
