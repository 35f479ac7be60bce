package dev.gfxkiln.server.step;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What a {@link Step} says. */
public sealed interface Answer<T> {
    /** @param jobs what to start, by role. A role that has its task already is left as it is */
    record Wait<T>(Map<String, Job> jobs) implements Answer<T> {}

    record Done<T>(T value) implements Answer<T> {}

    record Failed<T>(Diagnosis diagnosis) implements Answer<T> {}

    /** The values of all, once each has one. Their jobs run side by side. */
    static <T> Answer<List<T>> all(List<Answer<T>> answers) {
        Map<String, Job> jobs = new LinkedHashMap<>();
        List<T> values = new ArrayList<>();
        for (Answer<T> answer : answers) {
            if (answer instanceof Failed<T> failed) {
                return new Failed<>(failed.diagnosis());
            } else if (answer instanceof Done<T> done) {
                values.add(done.value());
            } else {
                jobs.putAll(((Wait<T>) answer).jobs());
            }
        }
        return values.size() == answers.size() ? new Done<>(values) : new Wait<>(jobs);
    }

    /** Takes a failure for a value. */
    default Answer<T> orElse(Function<Diagnosis, T> value) {
        return this instanceof Failed<T> failed ? new Done<>(value.apply(failed.diagnosis())) : this;
    }

    /** Goes on from a value. Waiting and failing pass through. */
    default <U> Answer<U> then(Function<T, Answer<U>> next) {
        if (this instanceof Done<T> done) {
            return next.apply(done.value());
        }
        return this instanceof Failed<T> failed
                ? new Failed<>(failed.diagnosis())
                : new Wait<>(((Wait<T>) this).jobs());
    }
}
