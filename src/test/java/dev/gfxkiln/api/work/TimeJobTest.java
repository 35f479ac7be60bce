package dev.gfxkiln.api.work;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeJobTest {
    @ParameterizedTest
    @CsvSource({
        "9 9 9 9 9 9 9 9 9,                   10 10 10 10 10 10 10 10 10, true",
        "9 9 9 9 30 9 9 9 9,                  10 10 10 10 10 10 10 10 10, true",
        "9 9 9 9 10 9 9 9 10,                 10 10 10 10 10 10 10 10 10, false",
        "9.9 9.9 9.9 9.9 9.9 9.9 9.9 9.9 9.9, 10 10 10 10 10 10 10 10 10, false",
        "5 6 7 8 9 10 11 12 13,               6 7 8 9 10 11 12 13 14,     true",
        "9.9 9.8 9.9 9.7 9.5 9 8 7 6,         10 10 10 10 10 10 10 10 10, false",
        "9 9 9 9 9 9 9 9 9,                   10,                         false"
    })
    void aGainWithinTheNoiseIsNoWin(String candidate, String baseline, boolean wins) {
        assertThat(samples(candidate).beats(samples(baseline))).isEqualTo(wins);
    }

    private static TimeJob.Samples samples(String millis) {
        return new TimeJob.Samples(
                Stream.of(millis.split(" ")).map(Double::valueOf).toList(), null);
    }
}
