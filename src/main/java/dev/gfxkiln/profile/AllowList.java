package dev.gfxkiln.profile;

import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lets through only the flags and passes that are known to name no path and to run no program. */
public final class AllowList {
    public static final int MAX_FLAGS = 500;

    private static final Pattern PLAIN_VALUE = Pattern.compile("[\\w.,+-]{1,200}");

    private final FlagRules rules;

    public AllowList(FlagRules rules) {
        this.rules = rules;
    }

    public void check(List<String> flags) {
        if (flags.size() > MAX_FLAGS) {
            throw Failure.badInput(flags.size() + " flags are more than the limit of " + MAX_FLAGS + ".");
        }
        flags.forEach(this::check);
    }

    /** Reads a flag, or refuses it. One that chooses a target passes here, and is held to the chip by {@link TargetClaims}. */
    Argument check(String written) {
        Argument flag = Argument.parse(written);
        if (flag.name().equals(Pipeline.FLAG)) {
            Pipeline.parse(Objects.requireNonNullElse(flag.value(), "")).steps().forEach(this::checkPass);
        } else if (SpecFlag.of(flag).isEmpty() && !TargetClaims.isClaim(flag)) {
            checkPlain(flag);
        }
        return flag;
    }

    private void checkPlain(Argument flag) {
        List<String> values = rules.allowedValues().get(flag.name());
        if (values != null) {
            if (!values.contains(flag.switchValue())) {
                throw Failure.badInput(flag + " is refused: its value must be " + String.join(" or ", values) + ".");
            }
        } else if (!rules.listed(rules.allowed(), flag.name())) {
            throw Failure.badInput(
                    "--" + flag.name() + " is refused: it is not on the allow-list of flags that name no path,"
                            + " run no program and choose no target." + Nearest.hint("--" + flag.name(), knownFlags())
                            + " Leave it out, or have the operator allow it in " + FlagRules.EXTRA_FILE_SETTING + ".");
        } else if (flag.value() != null && !PLAIN_VALUE.matcher(flag.value()).matches()) {
            throw Failure.badInput("'" + flag + "' is refused: a value is one word of letters, digits and . , + - _"
                    + " Give each flag on its own.");
        }
    }

    private List<String> knownFlags() {
        return Stream.of(
                        rules.allowed(),
                        rules.allowedValues().keySet(),
                        Set.of(Pipeline.FLAG, SpecFlag.TUNING_SPEC, SpecFlag.TRANSFORM_LIBRARY))
                .flatMap(Set::stream)
                .sorted()
                .map(name -> "--" + name)
                .toList();
    }

    private void checkPass(Pipeline.Step step) {
        FlagRules.Pass pass = rules.pass(step.pass())
                .orElseThrow(() -> Failure.badInput("--" + Pipeline.FLAG + " is refused: the pass " + step.pass()
                        + " is not on the allow-list."
                        + Nearest.hint(
                                step.pass(),
                                rules.passes().stream()
                                        .map(FlagRules.Pass::name)
                                        .toList())
                        + " Leave it out, or have the operator allow it in " + FlagRules.EXTRA_FILE_SETTING + "."));
        for (String option : step.options()) {
            if (!pass.options().contains(option.replaceFirst("=.*", ""))) {
                throw Failure.badInput("--" + Pipeline.FLAG + " is refused: " + pass.name() + " may not be given "
                        + option + ". It takes "
                        + (pass.options().isEmpty() ? "no option" : String.join(", ", pass.options())) + ".");
            }
        }
    }
}
