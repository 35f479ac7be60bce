package dev.gfxkiln.weights;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.validation.Models;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WeightsCheckTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        tensor<2x3xf16>   | F16  | 2,3 | 12 |
        tensor<1x2x3xf16> | F16  | 2,3 | 12 |
        tensor<6xi8>      | U8   | 6   | 6  |
        tensor<6xi1>      | BOOL | 6   | 6  |
        tensor<2x6xi4>    | U8   | 2,3 | 6  |
        tensor<?x3xf16>   | F16  | 2,3 | 12 |
        tensor<2x3xf16>   | BF16 | 2,3 | 12 | 'w' is 2x3xf16 (12 bytes) in the model, but 2x3xbf16 (12 bytes) in w.safetensors.
        tensor<2x3xf16>   | F32  | 2,3 | 24 | but 2x3xf32 (24 bytes)
        tensor<2x3xf16>   | F16  | 3,2 | 12 | but 3x2xf16
        tensor<2x3xf16>   | I16  | 2,3 | 12 | but 2x3xi16
        tensor<2x6xi4>    | U8   | 2,6 | 12 | but 2x6xui8
        """)
    void holdsSafetensorsToTheDeclaredType(String type, String dtype, String shape, int bytes, String fault)
            throws IOException {
        assertObjection(objection("w", type, "w.safetensors", safetensors(dtype, shape, bytes)), fault);
    }

    @Test
    void namesWhatIsMissingAndItsNearestMatch() throws IOException {
        assertObjection(
                objection("ww", "tensor<6xi8>", "w.safetensors", safetensors("I8", "6", 6)),
                "'ww' is in the model, but not in w.safetensors. Did you mean 'w'?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        tensor<2x32xf16> | 1 |
        tensor<2x34xi8>  | 8 |
        tensor<32x2xf16> | 1 | but 2x32xf16
        tensor<2x32xf16> | 0 | but 2x32xf32
        tensor<2x32xf16> | 8 | quantized
        """)
    void readsGgufWithItsDimensionsReversed(String type, int ggmlType, String fault) throws IOException {
        assertObjection(objection("w", type, "w.gguf", gguf(ggmlType)), fault);
    }

    @Test
    void holdsAnArchiveThatIreeWroteToTheSizes(@TempDir Path folder) throws Exception {
        Path irpa = folder.resolve("w.irpa");
        Iree.compile(
                Models.SCALED.replace("stream.parameter", "flow.parameter"),
                Iree.DEFAULT,
                "--compile-to=global-optimization",
                "--iree-parameter-splat=" + irpa);

        assertObjection(objection("scale", "tensor<4xf32>", "w.irpa", Files.readAllBytes(irpa)), null);
        assertObjection(
                objection("scale", "tensor<4xf16>", "w.irpa", Files.readAllBytes(irpa)), "but 16 bytes in w.irpa");
    }

    @ParameterizedTest
    @CsvSource({"PYTORCH, float16,", "TENSORv0, bfloat16, but 2x3xbf16", "PYTORCH, int16, but 2x3xi16", "OTHER, int16,"
    })
    void readsTheTypeThatAnIrpaEntrysMetadataGives(String writer, String dtype, String fault) throws IOException {
        assertObjection(objection("w", "tensor<2x3xf16>", "w.irpa", irpa(writer, dtype)), fault);
    }

    @Test
    void aDamagedArchiveIsRefusedByNameAndNeverCrashesTheReader() throws IOException {
        Random random = new Random(11);
        Map<String, byte[]> archives = new TreeMap<>(Map.of(
                "w.safetensors",
                safetensors("F16", "2,3", 12),
                "w.gguf",
                gguf(1),
                "w.irpa",
                irpa("PYTORCH", "float16")));
        for (Map.Entry<String, byte[]> archive : archives.entrySet()) {
            byte[] whole = archive.getValue();
            assertThatThrownBy(() ->
                            objection("w", "tensor<2x3xf16>", archive.getKey(), Arrays.copyOf(whole, whole.length - 1)))
                    .hasMessageStartingWith(archive.getKey() + " is cut off");
            for (int round = 0; round < 3000; round++) {
                byte[] spoilt = whole.clone();
                spoilt[random.nextInt(spoilt.length)] = (byte) random.nextInt();
                try {
                    objection("w", "tensor<2x3xf16>", archive.getKey(), spoilt);
                } catch (Failure e) {
                    assertThat(e.message()).startsWith(archive.getKey());
                }
            }
        }
    }

    private static void assertObjection(Optional<String> objection, String fault) {
        if (fault == null) {
            assertThat(objection).isEmpty();
        } else {
            assertThat(objection).get().asString().contains(fault);
        }
    }

    private static Optional<String> objection(String name, String type, String file, byte[] bytes) throws IOException {
        return WeightsCheck.objection(
                List.of(Parameter.declared(name, type)),
                List.of(new Blob(file, Sha256.of(bytes), bytes.length)),
                shard -> offset -> new ByteArrayInputStream(bytes, (int) offset, bytes.length));
    }

    private static byte[] safetensors(String dtype, String shape, int bytes) {
        byte[] header = """
            {"__metadata__":{"format":"pt"},"w":{"dtype":"%s","shape":[%s],"data_offsets":[0,%d]}}
            """.formatted(dtype, shape, bytes).getBytes(UTF_8);
        return written(buffer().putLong(header.length).put(header).put(new byte[bytes]));
    }

    /** One list of strings as metadata, and the index of one tensor of 2 rows of 32. */
    private static byte[] gguf(int type) {
        ByteBuffer file =
                buffer().put("GGUF".getBytes(UTF_8)).putInt(3).putLong(1).putLong(1);
        file.putLong(1)
                .put((byte) 'k')
                .putInt(9)
                .putInt(8)
                .putLong(1)
                .putLong(1)
                .put((byte) 'v');
        return written(file.putLong(1)
                .put((byte) 'w')
                .putInt(2)
                .putLong(32)
                .putLong(2)
                .putInt(type)
                .putLong(0));
    }

    private static byte[] irpa(String writer, String dtype) {
        byte[] metadata = (writer + ":{\"dtype\": \"" + dtype + "\", \"shape\": [2, 3]}").getBytes(UTF_8);
        ByteBuffer file = buffer().put("IRPA".getBytes(UTF_8))
                .putInt(0)
                .putLong(88)
                .putLong(0)
                .putLong(0)
                .putLong(1);
        file.putLong(96)
                .putLong(80)
                .putLong(176)
                .putLong(1L + metadata.length)
                .putLong(177L + metadata.length)
                .putLong(12);
        file.position(96)
                .putLong(76)
                .putInt(2)
                .putLong(0)
                .putLong(0)
                .putLong(1)
                .putLong(1)
                .putLong(metadata.length);
        file.putLong(1).putLong(0).putLong(12);
        return written(file.position(176).put((byte) 'w').put(metadata).put(new byte[12]));
    }

    private static ByteBuffer buffer() {
        return ByteBuffer.allocate(1000).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static byte[] written(ByteBuffer file) {
        byte[] bytes = new byte[file.position()];
        file.get(0, bytes);
        return bytes;
    }
}
