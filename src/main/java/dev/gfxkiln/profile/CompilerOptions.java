package dev.gfxkiln.profile;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The flags that one compiler has, as its {@code --help-hidden} lists them. */
public record CompilerOptions(String version, Set<String> names, Set<String> valued, Set<String> deprecated) {
    private static final Pattern OPTION = Pattern.compile(" {2,4}--([\\w-]++)(.*)");

    public static CompilerOptions parse(String version, String help) {
        Set<String> names = new HashSet<>();
        Set<String> valued = new HashSet<>();
        Set<String> deprecated = new HashSet<>();
        help.lines().map(OPTION::matcher).filter(Matcher::matches).forEach(option -> {
            names.add(option.group(1));
            if (option.group(2).startsWith("=<")) {
                valued.add(option.group(1));
            }
            if (option.group(2).contains(" - Deprecated")) {
                deprecated.add(option.group(1));
            }
        });
        return new CompilerOptions(version, Set.copyOf(names), Set.copyOf(valued), Set.copyOf(deprecated));
    }

    /** The first of these spellings that the compiler has, preferring one that it does not warn about. */
    Optional<String> choose(Collection<String> spellings) {
        return spellings.stream().filter(names::contains).min(Comparator.comparing(deprecated::contains));
    }
}
