package dev.gfxkiln.profile;

import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Resources;
import dev.gfxkiln.failure.Failure;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is known about flags and passes, from {@code flags-profiles/flags.yaml}. */
public record FlagRules(
        int formatVersion,
        List<List<String>> renames,
        List<List<String>> renamedPrefixes,
        List<List<String>> replacements,
        Set<String> optional,
        Set<String> suppliedByToolchain,
        List<String> debugging,
        Map<String, List<String>> allowedValues,
        List<Pass> passes,
        Set<String> allowed) {
    /** Names a file in the format of flags.yaml whose entries are added. */
    public static final String EXTRA_FILE_SETTING = "GFXKILN_FLAGS_FILE";

    private static @Nullable FlagRules standard;

    /** A pass that a pipeline may hold. Each range is of toolchain versions. */
    public record Pass(
            String name,
            List<String> options,
            @Nullable String toolchains,
            @Nullable String sameAs,
            @Nullable String onModule,
            @Nullable String onFunctions) {}

    public FlagRules {
        if (replacements.stream().anyMatch(pair -> pair.size() != 2)) {
            throw Failure.badInput("replacements: each entry is a pair of flags.");
        }
    }

    public static synchronized FlagRules standard() {
        if (standard == null) {
            FlagRules shipped = Resources.yaml("flags-profiles/flags.yaml", FlagRules.class);
            String extra = System.getenv(EXTRA_FILE_SETTING);
            standard = extra == null || extra.isBlank()
                    ? shipped
                    : shipped.with(Documents.yaml(Path.of(extra), FlagRules.class));
        }
        return standard;
    }

    /** These rules and {@code more}, which win where both speak. */
    FlagRules with(FlagRules more) {
        Map<String, List<String>> values = new HashMap<>(allowedValues);
        values.putAll(more.allowedValues);
        return new FlagRules(
                formatVersion,
                both(more.renames, renames),
                both(more.renamedPrefixes, renamedPrefixes),
                both(more.replacements, replacements),
                Set.copyOf(both(more.optional, optional)),
                Set.copyOf(both(more.suppliedByToolchain, suppliedByToolchain)),
                both(more.debugging, debugging),
                values,
                both(more.passes, passes),
                Set.copyOf(both(more.allowed, allowed)));
    }

    /** Every name that this flag has had, starting with the one given. */
    Set<String> spellings(String name) {
        List<String> found = new ArrayList<>(List.of(name));
        for (int i = 0; i < found.size(); i++) {
            String spelling = found.get(i);
            Stream<String> byPrefix = renamedPrefixes.stream()
                    .flatMap(group -> group.stream()
                            .filter(spelling::startsWith)
                            .flatMap(prefix ->
                                    group.stream().map(other -> other + spelling.substring(prefix.length()))));
            Stream<String> byName =
                    renames.stream().filter(group -> group.contains(spelling)).flatMap(List::stream);
            Stream.concat(byName, byPrefix)
                    .filter(other -> !found.contains(other))
                    .limit(20 - found.size())
                    .forEach(found::add);
        }
        return new LinkedHashSet<>(found);
    }

    /** The pairs of {@link #replacements} that start from this name, each as (from, to), in both directions. */
    List<List<Argument>> replacementsOf(String name) {
        return replacements.stream()
                .map(pair ->
                        pair.stream().map(flag -> Argument.parse("--" + flag)).toList())
                .flatMap(pair -> Stream.of(pair, List.of(pair.get(1), pair.get(0))))
                .filter(pair -> pair.get(0).name().equals(name))
                .toList();
    }

    /** One name for all that set the same thing, in whichever release. */
    String identity(String name) {
        return Stream.concat(
                        spellings(name).stream(),
                        replacementsOf(name).stream().map(pair -> pair.get(1).name()))
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }

    boolean listed(Set<String> list, String name) {
        return !Collections.disjoint(list, spellings(name));
    }

    Optional<Pass> pass(String name) {
        return passes.stream().filter(pass -> pass.name().equals(name)).findFirst();
    }

    private static <T> List<T> both(Collection<T> first, Collection<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
