package dev.gfxkiln.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;

/** Measurements of one thing. Threads may add to it together. */
final class Samples {
    private final List<Double> values = Collections.synchronizedList(new ArrayList<>());

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    void add(double value) {
        values.add(value);
    }

    /** Adds the seconds that the work takes. */
    <T> T time(Callable<T> work) throws Exception {
        long start = System.nanoTime();
        T result = work.call();
        add(secondsSince(start));
        return result;
    }

    int count() {
        return values.size();
    }

    double median() {
        return percentile(50);
    }

    /** By nearest rank. */
    double percentile(int percent) {
        return values.stream().sorted().toList().get((int) Math.ceil(count() * percent / 100.0) - 1);
    }
}
