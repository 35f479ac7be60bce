package dev.gfxkiln.failure;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Suggests the valid name that a misspelt one is closest to. A suggestion is never applied. */
public final class Nearest {
    private Nearest() {}

    public static Optional<String> of(String typed, Collection<String> valid) {
        LevenshteinDistance distance = new LevenshteinDistance(Math.min(8, Math.max(2, typed.length() / 3)));
        String lower = typed.toLowerCase(Locale.ROOT);
        Function<String, Integer> edits = name -> distance.apply(lower, name.toLowerCase(Locale.ROOT));
        return valid.stream().filter(name -> edits.apply(name) >= 0).min(Comparator.comparing(edits));
    }

    /** A sentence to append to a message, with its leading space; empty when no name is close. */
    public static String hint(String typed, Collection<String> valid) {
        return of(typed, valid).map(name -> " Did you mean '" + name + "'?").orElse("");
    }
}
