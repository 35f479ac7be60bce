package dev.gfxkiln.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.document.Json;
import dev.gfxkiln.tensor.Comparison.Finding;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        2xf32=1.00005 2       | 2xf32=1 2               |     | MATCH
        2xf32=1.005 2         | 2xf32=1 2               |     | WRONG_VALUES
        2xf32=1.005 2         | 2xf32=1 2               | 0.1 | MATCH
        2xf16=1.005 2         | 2xf32=1 2               |     | MATCH
        2xf16=1.04 2          | 2xf16=1 2               |     | WRONG_VALUES
        2xbf16=1.04 2         | 2xbf16=1 2              |     | MATCH
        2xf16=0.002 0.001     | 2xf16=0.001 0.002       |     | WRONG_VALUES
        2xf16=0               | 2xf16=0.001 0.002       | 0.1 | ALL_ZERO
        2xf32=0               | 2xf32=1e-9 -1e-9        | 1e-6 | MATCH
        2xf16=1               | 2xf16=1 0.9995          |     | MATCH
        2xf32=3               | 2xf32=1 2               |     | CONSTANT
        4xbf16=100            | 4xbf16=96 98 102 105    |     | CONSTANT
        4xbf16=100 101 100 101 | 4xbf16=96 98 102 105   |     | UNRELATED
        4xbf16=97 98.5 103 106 | 4xbf16=96 98 102 105   |     | MATCH
        4xf16=40 -50 60 0.1   | 4xf32=40 -50 60 0       |     | MATCH
        4xf16=40 -50 60 1     | 4xf32=40 -50 60 0       |     | WRONG_VALUES
        4xf32=-1e9 -1e9 -1e9 2 | 4xf32=-1e9 -1e9 -1e9 1 |     | WRONG_VALUES
        2xf32=0               | 2xf32=0                 |     | MATCH
        2xf32=1 inf           | 2xf32=1 inf             |     | NON_FINITE
        2xf32=1 2             | 2xf32=1 nan             | 1e9 | NON_FINITE
        i64=9007199254740993  | i64=9007199254740992    |     | WRONG_VALUES
        2xi32=100000 2        | 2xf32=100001 2          |     | WRONG_VALUES
        2xi8=-1 2             | 2xui8=255 2             |     | MATCH
        2xi32=1 2             | 2xi64=1 2               |     | MATCH
        1x2xf32=1 2           | 2xf32=1 2               |     | WRONG_SHAPE
        """)
    void judges(String actual, String expected, Double atol, Finding finding) throws IOException {
        Comparison comparison = compare(actual, expected, new Tolerance(atol, null, false));

        assertThat(comparison.finding()).as(comparison.describe()).isEqualTo(finding);
        assertThat(Json.read(Json.write(comparison), Comparison.class)).isEqualTo(comparison);
    }

    @Test
    void defaultsFollowTheModelsArithmeticAndAToleranceOfOnesOwnDoesNot() throws IOException {
        String rounded = "3xf32=1.004 2 3";
        String exact = "3xf32=1 2 3";

        assertThat(compare(rounded, exact, Tolerance.DEFAULT.fittedTo(Arithmetic.F32, 1, 0))
                        .matches())
                .isFalse();
        assertThat(compare(rounded, exact, Tolerance.DEFAULT.fittedTo(Arithmetic.F16, 1, 0))
                        .matches())
                .isTrue();
        assertThat(compare(rounded, exact, new Tolerance(1e-3, 0.0, false).fittedTo(Arithmetic.F16, 1, 1))
                        .matches())
                .isFalse();
        assertThat(compare("2xi32=1000 2", "2xi32=1001 2", Tolerance.DEFAULT.fittedTo(Arithmetic.BF16, 1, 0))
                        .matches())
                .isFalse();
    }

    @Test
    void aLongSumMayBeTakenInAnyOrderButNotCutShort() throws IOException {
        int terms = 1 << 21;
        Random random = new Random(5);
        float inOrder = 0;
        double exact = 0;
        for (int term = 0; term < terms; term++) {
            float value = random.nextFloat();
            inOrder += value * value;
            exact += value * value;
        }
        Tolerance fitted = Tolerance.DEFAULT.fittedTo(Arithmetic.F32, terms, 0);

        assertThat(compare("f32=" + inOrder, "f32=" + exact, Tolerance.DEFAULT).matches())
                .isFalse();
        assertThat(compare("f32=" + inOrder, "f32=" + exact, fitted).matches()).isTrue();
        assertThat(compare("f32=" + exact * 0.99, "f32=" + exact, fitted).matches())
                .isFalse();
    }

    @Test
    void allowedNonFiniteValuesMustStillBeTheReferences() throws IOException {
        Tolerance allowing = new Tolerance(null, null, true);

        assertThat(compare("3xf16=nan -inf 1", "3xf32=nan -inf 1", allowing).matches())
                .isTrue();
        assertThat(compare("3xf16=nan inf 1", "3xf32=nan -inf 1", allowing).matches())
                .isFalse();
        assertThat(compare("2xf16=nan 1", "2xf32=2 1", allowing).matches()).isFalse();
    }

    @Test
    void findsOneWrongElementAnywhereInALargeTensor() throws IOException {
        TensorType type = TensorType.parse("300x7x50xf32");
        Tensor expected = Tensor.generate(type, folder.resolve("expected"), position -> Math.sin((double) position));
        Random random = new Random(5);
        for (long wrong : List.of(0L, 16_384L, random.nextLong(105_000), 104_999L)) {
            Tensor actual = Tensor.generate(
                    type,
                    folder.resolve("actual"),
                    position -> Math.sin((double) position) + (position == wrong ? 0.01 : 0));
            Comparison comparison = Comparison.of(actual, expected, Tolerance.DEFAULT);

            assertThat(comparison.off()).isEqualTo(1);
            assertThat(comparison.worst().index()).containsExactly(wrong / 350, wrong / 50 % 7, wrong % 50);
            assertThat(comparison.cosine()).isBetween(0.999999, 1.0);
        }
    }

    private Comparison compare(String actual, String expected, Tolerance tolerance) throws IOException {
        return Comparison.of(
                TensorText.parse(actual).write(folder.resolve("actual")),
                TensorText.parse(expected).write(folder.resolve("expected")),
                tolerance);
    }
}
