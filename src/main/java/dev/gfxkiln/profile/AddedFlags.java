package dev.gfxkiln.profile;

import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Flags that gfxkiln adds to a target's by itself, to repair it or to tune it. */
public final class AddedFlags {
    private AddedFlags() {}

    /** A flag may replace one of gfxkiln's own choosing, and never one that a profile, the user or a repair set. */
    public static boolean mayAdd(String flag, List<Flag> flags) {
        return flags.stream()
                .filter(present -> setTheSame(present.flag(), flag))
                .allMatch(present -> present.origin().startsWith(ProfileChain.CPU_LEVELS));
    }

    /** The flags with these added, each in place of any that sets the same. The order of adding plays no part. */
    public static List<Flag> apply(List<Flag> flags, Collection<String> added, String origin) {
        return Stream.concat(
                        flags.stream()
                                .filter(present -> added.stream().noneMatch(flag -> setTheSame(present.flag(), flag))),
                        added.stream().sorted().map(flag -> new Flag(flag, origin)))
                .toList();
    }

    public static boolean setTheSame(String one, String other) {
        FlagRules rules = FlagRules.standard();
        return rules.identity(Argument.parse(one).name())
                .equals(rules.identity(Argument.parse(other).name()));
    }
}
