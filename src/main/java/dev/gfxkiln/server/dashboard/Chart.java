package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.document.Json;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.server.metrics.History;
import dev.gfxkiln.server.metrics.Measure;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A chart's data, as charts.js reads it. A null value is a period in which nothing was measured. */
public record Chart(String title, Unit unit, List<Long> starts, List<Series> series) {
    public enum Unit implements Word {
        COUNT,
        SECONDS,
        SHARE
    }

    public record Series(String label, List<@Nullable Double> values) {}

    static List<Chart> of(History history) {
        List<History> periods = history.periods();
        List<Long> starts = history.starts();
        return List.of(
                new Chart(
                        "Queue depth",
                        Unit.COUNT,
                        starts,
                        List.of(
                                series("To compile", periods, period -> period.max(Measure.DEPTH, "compile")),
                                series("To validate", periods, period -> period.max(Measure.DEPTH, "device")))),
                new Chart(
                        "Wait to compile",
                        Unit.SECONDS,
                        starts,
                        List.of(
                                series("Mean", periods, period -> period.mean(Measure.WAIT, "compile")),
                                series("Longest", periods, period -> period.max(Measure.WAIT, "compile")))),
                new Chart(
                        "Success rate",
                        Unit.SHARE,
                        starts,
                        List.of(
                                series("Compiles", periods, History::compileSuccess),
                                series("Validations", periods, History::validationSuccess))),
                new Chart(
                        "Cache hits",
                        Unit.SHARE,
                        starts,
                        List.of(series("Of compiled targets", periods, History::cacheHits))));
    }

    public String json() {
        return Json.write(this);
    }

    public boolean blank() {
        return series.stream().flatMap(line -> line.values().stream()).allMatch(Objects::isNull);
    }

    private static Series series(String label, List<History> periods, Function<History, @Nullable Double> figure) {
        List<@Nullable Double> values = new ArrayList<>();
        periods.forEach(period -> values.add(figure.apply(period)));
        return new Series(label, values);
    }
}
