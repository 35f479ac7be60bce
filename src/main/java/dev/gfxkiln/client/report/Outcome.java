package dev.gfxkiln.client.report;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.check.ReferenceSource;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.failure.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Where a target stands against the level that its build accepts, in the words that every report uses. */
public enum Outcome {
    ACCEPTED,
    BELOW_LEVEL,
    LOST;

    public static Outcome of(Build build, Target target) {
        if (target.state().lost()) {
            return LOST;
        }
        return target.state().servable()
                        && target.level() != null
                        && target.level().reaches(build.accept())
                ? ACCEPTED
                : BELOW_LEVEL;
    }

    /** A failure outranks a target that is below the level, even while others still run. */
    public static int exitCode(Build build) {
        if (build.targets().stream()
                .map(Target::diagnosis)
                .anyMatch(why -> why != null && why.cause().equals(Target.WRONG_WEIGHTS))) {
            return Failure.Kind.BAD_INPUT.exitCode();
        }
        if ((build.tagOutcome() != null && !build.tagOutcome().gaps().isEmpty())
                || build.state() == BuildState.FAILED
                || build.targets().stream().anyMatch(target -> target.state().lost())) {
            return 1;
        }
        return build.state() == BuildState.SUCCEEDED ? 0 : 3;
    }

    public static String title(Build build) {
        return build.name() + ":" + build.version()
                + (build.variant().equals("default") ? "" : " (" + build.variant() + ")");
    }

    /** The toolchain is named only where it tells targets apart. */
    public static String label(Build build, Target target) {
        boolean several = build.targets().stream()
                .anyMatch(other ->
                        other.chip().equals(target.chip()) && !other.toolchain().equals(target.toolchain()));
        return target.module() + " on " + target.chip() + (several ? " with IREE " + target.toolchain() : "");
    }

    /** Why the target is not published, or why its level is no higher. Empty when there is nothing to say. */
    public static List<String> reasons(Target target) {
        List<String> lines = new ArrayList<>();
        Diagnosis diagnosis = target.diagnosis();
        if (diagnosis != null) {
            lines.add(diagnosis.summary() + " [" + diagnosis.cause() + ", owner: "
                    + diagnosis.owner().word() + "]");
            diagnosis.excerpt().forEach(line -> lines.add("| " + line));
            lines.add(diagnosis.advice());
        }
        if (target.waitingFor() != null) {
            lines.add("waits for " + target.waitingFor());
        } else if (diagnosis == null
                && target.level() != Level.VERIFIED
                && !target.evidence().isEmpty()) {
            lines.addAll(target.evidence().get(target.evidence().size() - 1).notes());
        } else if (diagnosis == null && target.reference() != null) {
            List<String> skipped =
                    target.evidence().get(target.evidence().size() - 1).skippedFunctions();
            if (target.reference() != ReferenceSource.EXPECT || !skipped.isEmpty()) {
                lines.add("verified against " + target.reference().label()
                        + (skipped.isEmpty() ? "" : ", leaving out " + String.join(", ", skipped)));
            }
        }
        return lines;
    }

    public static List<String> repairs(Target target) {
        return target.repair() == null ? List.of() : target.repair().describe();
    }

    public static List<String> offers(Target target) {
        return target.offers().stream()
                .flatMap(offer -> Stream.of(offer.change() + " " + offer.consequence(), "  " + offer.command()))
                .toList();
    }

    public static String standing(Target target) {
        return target.state().word()
                + (target.level() == null || target.state().lost() || target.state() == TargetState.VALIDATING
                        ? ""
                        : " at " + target.level().word());
    }
}
