package dev.gfxkiln.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "F16, 65504, 5.9604644775390625e-8",
        "BF16, 3.3895313892515355e38, 9.183549615799121e-41",
        "F8E4M3FN, 448, 0.001953125",
        "F8E4M3FNUZ, 240, 0.0009765625",
        "F8E5M2, 57344, 1.52587890625e-5",
        "F8E5M2FNUZ, 57344, 7.62939453125e-6"
    })
    void everyNarrowFloatSurvivesARoundTripAndTiesGoToEven(ElementType type, double largest, double smallest) {
        double top = 0;
        for (int bits = 0; bits < (1 << (8 * type.bytes())); bits++) {
            double value = type.value(bits);
            if (!Double.isNaN(value) && type.bitsOf(value) != bits) {
                assertThat(type.bitsOf(value)).isEqualTo(bits);
            }
            double next = type.value(bits + 1L);
            if (value >= 0 && Double.isFinite(next) && next > value) {
                top = next;
                if (type.bitsOf((value + next) / 2) != bits + bits % 2) {
                    assertThat(type.bitsOf((value + next) / 2)).isEqualTo(bits + bits % 2);
                }
            }
        }
        assertThat(top).isEqualTo(largest);
        assertThat(type.value(1)).isEqualTo(smallest);
        assertThat(type.value(type.bitsOf(Double.NaN))).isNaN();
        assertThat(Double.isFinite(type.value(type.bitsOf(largest * 2)))).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        2xf16=1 -2              | 003c00c0
        ' 2X2xSI8 = [[1, 2], [3, -1]]' | 010203ff
        3xbf16=1                | 803f803f803f
        2xi16                   | 00000000
        i64=9007199254740993    | 0100000000002000
        2xi1=true 0             | 0100
        0xf32                   | ''
        """)
    void readsText(String text, String hex) throws IOException {
        assertThat(HexFormat.of()
                        .formatHex(Files.readAllBytes(TensorText.parse(text)
                                .write(folder.resolve("raw"))
                                .file())))
                .isEqualTo(hex);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        4xfp32=1            | Did you mean 'f32'?
        ?xf32=1             | is not a shape
        4xf32=1 2           | 4 elements, but 2 values
        4xf32=@secret.bin   | is not a number
        f16=70000           | f16 cannot hold 70000
        i8=256              | cannot hold
        ui8=-1              | cannot hold
        i32=1.5             | cannot hold
        i32=1e999           | cannot hold
        99999x99999xf32=1   | larger than the 1 GiB
        9999999999x9999999999xf32 | 1 TiB
        """)
    void refusesText(String text, String message) {
        assertThatThrownBy(() -> TensorText.parse(text))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource({
        "<i2, False, 010002000300040005000600",
        ">i2, False, 000100020003000400050006",
        "<i2, True, 010004000200050003000600"
    })
    void readsNpyInAnyOrder(String code, String fortran, String data) throws IOException {
        Tensor tensor = npy("{'descr': '" + code + "', 'fortran_order': " + fortran + ", 'shape': (2, 3), }", data);

        assertThat(tensor.type()).hasToString("2x3xi16");
        assertThat(HexFormat.of().formatHex(Files.readAllBytes(tensor.file()))).isEqualTo("010002000300040005000600");
    }

    @Test
    void refusesNpyThatIsCutOrPickled() throws IOException {
        assertThatThrownBy(() -> npy("{'descr': '<f4', 'shape': (2,)}", "0000"))
                .hasMessageContaining("x.npy has 2 bytes of data, but its 2xf32 takes 8");
        assertThatThrownBy(() -> npy("{'descr': '|O', 'shape': ()}", "80")).hasMessageContaining("not a plain array");
        byte[] whole = Files.readAllBytes(Path.of("examples/attention/input.npy"));
        for (int length = 0; length < 140; length++) {
            Path cut = Files.write(folder.resolve("cut" + length), Arrays.copyOf(whole, length));
            assertThatThrownBy(() -> Npy.read(cut, "x.npy", folder.resolve("raw")))
                    .isInstanceOf(Failure.class)
                    .hasMessageStartingWith("x.npy");
        }
    }

    private Tensor npy(String header, String data) throws IOException {
        String hex = "934e554d50590100" + "%02x00".formatted(header.length())
                + HexFormat.of().formatHex(header.getBytes(UTF_8)) + data;
        return Npy.read(
                Files.write(Files.createTempFile(folder, "", ""), HexFormat.of().parseHex(hex)),
                "x.npy",
                folder.resolve("raw"));
    }
}
