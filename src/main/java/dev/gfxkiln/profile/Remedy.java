package dev.gfxkiln.profile;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.failure.Failure;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A flag that gets a model past a failure of IREE's.
 *
 * @param causes the diagnoses that it is tried for
 * @param beside if any are listed, the compile must have one of these flags, and not turned off
 * @param f64 only for a model that computes in f64
 * @param why for the manifest, so it quotes no model
 */
public record Remedy(
        String flag, List<String> causes, @Nullable Condition when, List<String> beside, boolean f64, String why) {
    /** The origin of its flag. */
    public static final String ORIGIN = "repair";

    /** Stands for every way in which a result can miss its reference. */
    public static final String WRONG_NUMBERS = "wrong-numbers";

    private static final Pattern NARROWS = Pattern.compile(".*(demote|precision-reduction|native-math|truncate).*");

    /** Refuses one that would change the chip or lower the precision, or that a request could not have. */
    void check(FlagRules rules) {
        Argument argument = new AllowList(rules).check(flag);
        if (TargetClaims.isClaim(argument)
                || SpecFlag.of(argument).isPresent()
                || (NARROWS.matcher(argument.name()).matches()
                        && !argument.switchValue().equals("false"))) {
            throw Failure.badInput(
                    flag + " cannot be a remedy: it chooses a target, names a file or lowers the precision.");
        }
        if (causes.isEmpty()) {
            throw Failure.badInput(
                    flag + " names no causes. List those that `gfxkiln status` shows, such as shared-memory.");
        }
        requireNonNullElse(when, Condition.ALWAYS).check();
    }

    /** It may replace a flag of gfxkiln's own choosing, and never one that a profile or the user set. */
    boolean suits(FlagSubject subject, List<Flag> flags) {
        return requireNonNullElse(when, Condition.ALWAYS).matches(subject)
                && flags.stream()
                        .filter(present -> sets(present, name(flag)))
                        .allMatch(present -> present.origin().startsWith(ProfileChain.CPU_LEVELS))
                && (beside.isEmpty()
                        || flags.stream()
                                .filter(present -> !Argument.parse(present.flag())
                                        .switchValue()
                                        .equals("false"))
                                .anyMatch(present -> beside.stream().anyMatch(name -> sets(present, name))));
    }

    /** The flags with these added, each in place of any that sets the same. The order of adding plays no part. */
    public static List<Flag> apply(List<Flag> flags, Collection<String> added) {
        return Stream.concat(
                        flags.stream().filter(present -> added.stream().noneMatch(flag -> sets(present, name(flag)))),
                        added.stream().sorted().map(flag -> new Flag(flag, ORIGIN)))
                .toList();
    }

    private static boolean sets(Flag flag, String name) {
        FlagRules rules = FlagRules.standard();
        return rules.identity(name(flag.flag())).equals(rules.identity(name.replaceFirst("^--", "")));
    }

    private static String name(String flag) {
        return Argument.parse(flag).name();
    }
}
