package dev.gfxkiln.server.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.server.metrics.History;
import dev.gfxkiln.server.metrics.Measure;
import dev.gfxkiln.vmfb.Kernel;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ViewModelsTest {
    @ParameterizedTest
    @CsvSource({
        "0, 0 ms",
        "0.0421, 0.0421 ms",
        "999, 999 ms",
        "1500, 1.5 s",
        "59990, 1 min 0 s",
        "3660000, 1 h 1 min",
        "259200000, 3 days"
    })
    void writesDurations(double millis, String text) {
        assertThat(Formats.asDuration(millis)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"0, 0%", "0.001, <1%", "0.5, 50%", "0.99999, 99.9%", "1, 100%"})
    void neverRoundsAFailureAway(double share, String text) {
        assertThat(Formats.asPercent(share)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"0, 0 B", "1023, 1023 B", "1024, 1.0 KiB", "5368709120, 5.0 GiB"})
    void writesSizes(long bytes, String text) {
        assertThat(Formats.asBytes(bytes)).isEqualTo(text);
    }

    @Test
    void anUnpairedBacktickIsText() {
        assertThat(Formats.pieces("run `a` now"))
                .extracting(Formats.Piece::code)
                .containsExactly(false, true, false);
        assertThat(Formats.pieces("it`s")).containsExactly(new Formats.Piece("it`s", false));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "//kiln.invalid",
                "https://kiln.invalid/dashboard",
                "/dashboardx",
                "/dashboard/../q",
                "/dashboard/\r\nA: b",
                "/dashboard/\\x",
                "/dashboard/login"
            })
    void loginLeadsOnlyIntoTheDashboard(String next) {
        assertThat(Routes.afterLogin(next)).isEqualTo("/dashboard");
    }

    @Test
    void aLogWindowStartsAtAWholeLineOrCharacterAndHasNoColours() {
        assertThat(LogWindow.cut("ne\n\033[1;31merror\033[0m: two\n".getBytes(UTF_8), 10, 100))
                .isEqualTo(new LogWindow("error: two\n", 13, 35, 100));
        byte[] oneLine = "€€€".getBytes(UTF_8);
        assertThat(LogWindow.cut(Arrays.copyOfRange(oneLine, 1, 9), 1, 9)).isEqualTo(new LogWindow("€€", 3, 9, 9));
    }

    @Test
    void weeksOfBeingHeldDoNotSqueezeTheTimeline() {
        List<Timeline.Step> steps = Timeline.steps(
                List.of(
                        new Timeline.Change(TargetState.QUEUED, Instant.ofEpochSecond(0)),
                        new Timeline.Change(TargetState.COMPILING, Instant.ofEpochSecond(1)),
                        new Timeline.Change(TargetState.HELD, Instant.ofEpochSecond(3))),
                Instant.ofEpochSecond(2_000_000));
        assertThat(steps).extracting(Timeline.Step::millis).containsExactly(1000L, 2000L, null);
        assertThat(steps).extracting(Timeline.Step::width).containsExactly(33.0, 66.0, 1.0);
    }

    @Test
    void kernelsThatSpillComeFirst() {
        Kernels kernels = Kernels.of("""
                    {"kernels": [{"name": "small", "chip": "gfx942", "vgprs": 8}, {"name": "large", "chip": "gfx942", "vgprs": 200},
                        {"name": "spills", "chip": "gfx942", "vgprs": 128, "sgprSpills": 3}]}\
                    """, false);
        assertThat(kernels.shown()).extracting(Kernel::name).containsExactly("spills", "large", "small");
        assertThat(kernels.spilling()).isEqualTo(1);
    }

    @Test
    void aPeriodWithNoWorkHasNoRate() {
        History history = new History(
                List.of(0L, 60L),
                List.of(
                        new History.Point(60, Measure.COMPILE, "compiled", 1, 1, 1),
                        new History.Point(60, Measure.COMPILE, "cached", 3, 3, 1),
                        new History.Point(60, Measure.COMPILE, "failed", 1, 1, 1)));
        List<Chart> charts = Chart.of(history);
        assertThat(charts.get(0).blank()).isTrue();
        assertThat(charts.get(2).series().get(0).values()).containsExactly(null, 0.8);
        assertThat(charts.get(3).json()).contains("[null,0.75]");
    }
}
