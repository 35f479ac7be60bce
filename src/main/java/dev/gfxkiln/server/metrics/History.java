package dev.gfxkiln.server.metrics;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The recent past in equal periods.
 *
 * @param starts when each period starts, in seconds since the epoch
 */
public record History(List<Long> starts, List<Point> points) {
    public record Point(long start, Measure measure, String label, long count, double sum, double max) {}

    /** Each period alone, in order. */
    public List<History> periods() {
        Map<Long, List<Point>> byStart = points.stream().collect(Collectors.groupingBy(Point::start));
        return starts.stream()
                .map(start -> new History(List.of(start), byStart.getOrDefault(start, List.of())))
                .toList();
    }

    public long count(Measure measure, String... labels) {
        return of(measure, labels).mapToLong(Point::count).sum();
    }

    /** Null where nothing was measured, as are the figures below: no work is not the same as a rate of zero. */
    public @Nullable Double max(Measure measure, String label) {
        return of(measure, label).map(Point::max).max(Double::compare).orElse(null);
    }

    public @Nullable Double mean(Measure measure, String label) {
        long count = count(measure, label);
        return count == 0 ? null : of(measure, label).mapToDouble(Point::sum).sum() / count;
    }

    public @Nullable Double compileSuccess() {
        return ratio(
                count(Measure.COMPILE, "compiled", "cached"), count(Measure.COMPILE, "compiled", "cached", "failed"));
    }

    public @Nullable Double validationSuccess() {
        return ratio(count(Measure.VERDICT, "passed"), count(Measure.VERDICT, "passed", "rejected"));
    }

    public @Nullable Double cacheHits() {
        return ratio(count(Measure.COMPILE, "cached"), count(Measure.COMPILE, "compiled", "cached"));
    }

    private Stream<Point> of(Measure measure, String... labels) {
        List<String> wanted = List.of(labels);
        return points.stream().filter(point -> point.measure() == measure && wanted.contains(point.label()));
    }

    private static @Nullable Double ratio(long part, long whole) {
        return whole == 0 ? null : (double) part / whole;
    }
}
