package dev.gfxkiln.profile;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.regex.Pattern;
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
        beside.forEach(name -> Argument.parse("--" + name));
        requireNonNullElse(when, Condition.ALWAYS).check();
    }

    boolean suits(FlagSubject subject, List<Flag> flags) {
        return requireNonNullElse(when, Condition.ALWAYS).matches(subject)
                && AddedFlags.mayAdd(flag, flags)
                && (beside.isEmpty()
                        || flags.stream()
                                .filter(present -> !Argument.parse(present.flag())
                                        .switchValue()
                                        .equals("false"))
                                .anyMatch(present -> beside.stream()
                                        .anyMatch(name -> AddedFlags.setTheSame(present.flag(), "--" + name))));
    }
}
