package dev.gfxkiln.profile;

import dev.gfxkiln.document.Resources;
import java.util.List;

/** The sets of flags that tuning tries, from {@code flags-profiles/tuning.yaml}. */
public record FlagSets(int formatVersion, List<FlagSet> flagSets) {
    public record FlagSet(List<String> flags, Condition when) {}

    public static FlagSets shipped() {
        return Resources.yaml("flags-profiles/tuning.yaml", FlagSets.class);
    }

    /** Those for a target that has these flags. What a repair has added already is not tried again. */
    public List<List<String>> suiting(FlagSubject subject, List<Flag> present) {
        return flagSets.stream()
                .filter(set -> set.when().matches(subject))
                .map(set -> set.flags().stream()
                        .filter(flag ->
                                present.stream().noneMatch(own -> own.flag().equals(flag)))
                        .toList())
                .filter(flags -> !flags.isEmpty() && flags.stream().allMatch(flag -> AddedFlags.mayAdd(flag, present)))
                .distinct()
                .toList();
    }
}
