package dev.gfxkiln.vmfb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.profile.TargetFlags;
import dev.gfxkiln.testing.Iree;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class X86LevelTest {
    /** It needs rounding and a matmul, for which each level has instructions of its own. */
    private static final String MODEL = """
        func.func @main(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {
          %product = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%a : tensor<64x64xf32>) -> tensor<64x64xf32>
          %whole = math.floor %product : tensor<64x64xf32>
          return %whole : tensor<64x64xf32>
        }
        """;

    @ParameterizedTest
    @CsvSource({
        "3.14.0, cpu:x86_64", "3.14.0, cpu:x86_64-v2", "3.14.0, cpu:x86_64-v3", "3.14.0, cpu:x86_64-v4",
        "3.9.0, cpu:x86_64-v3", "3.1.0, cpu:x86_64", "3.1.0, cpu:x86_64-v3", "20240621.931, cpu:x86_64",
        "20240621.931, cpu:x86_64-v3", "20240410.859, cpu:x86_64", "20240410.859, cpu:x86_64-v3"
    })
    void theLevelIsReadFromTheInstructions(String version, String name) {
        Chip chip = ChipCatalog.standard().parse(name);
        Chip portable = ChipCatalog.standard().parse("cpu:x86_64");

        Vmfb vmfb = Vmfb.read(
                Iree.compile(MODEL, version, TargetFlags.plain(chip, version).toArray(String[]::new)));

        assertThat(vmfb.chips()).containsExactly(name);
        assertThat(vmfb.notBuiltFor(chip)).isEmpty();
        assertThat(vmfb.misfit(portable).isEmpty()).isEqualTo(chip.equals(portable));
    }

    @ParameterizedTest
    @CsvSource({
        "48b8 62c5c462c5c462c5 c3, 1", // A constant that holds the first bytes of EVEX and VEX.
        "f7c1 62626262 f7d8 66 81c1 6262 c3, 1",
        "8b8425 62626262 0f84 c5c5c5c5, 1",
        "f30fb8c1, 2",
        "f30fbdc1, 3",
        "c5f877 c4e37d19c162, 3",
        "c5f892c8, 4"
    })
    void constantsAndDisplacementsAreSteppedOver(String hex, int level) {
        assertThat(X86Level.of(ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", "")))))
                .isEqualTo(level);
    }
}
