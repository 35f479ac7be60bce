package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts one target into a {@link Change}. It reads nothing. */
final class ChangeRules {
    private ChangeRules() {}

    /**
     * One side's target.
     *
     * @param failure why it is lost, or else what its repair got past
     * @param ran that failure came from running it, not from compiling it
     * @param waitingFor why no device has raised its level
     */
    record Standing(
            TargetChange.Side side,
            @Nullable Diagnosis failure,
            boolean ran,
            @Nullable Repair repair,
            List<String> flags,
            String waitingFor) {
        boolean works() {
            return side.state().servable() && side.level() != null;
        }

        Level level() {
            return requireNonNull(side.level());
        }

        /** It did not come to an end, or for a reason that says nothing of the model. */
        boolean undecided() {
            return !works()
                    && (!side.state().lost()
                            || failure == null
                            || failure.owner() == Owner.NODE
                            || failure.owner() == Owner.CAPACITY
                            || failure.cause().endsWith("timeout"));
        }

        String whyLost() {
            return failure == null ? "It is " + side.state().word() + "." : failure.summary();
        }
    }

    record Sorted(Change change, String detail, boolean passed) {}

    /** @param speed null when the two were not timed */
    static Sorted sort(Standing before, Standing after, @Nullable Speed speed) {
        if (after.undecided()) {
            return new Sorted(Change.INCONCLUSIVE, after.whyLost(), false);
        }
        if (before.undecided()) {
            return new Sorted(
                    Change.INCONCLUSIVE,
                    "The old one has no result to compare with. " + before.whyLost(),
                    after.works());
        }
        if (!after.works()) {
            return before.works()
                    ? new Sorted(broken(after), after.whyLost(), false)
                    : new Sorted(Change.UNCHANGED, "It did not work before either. " + after.whyLost(), false);
        }
        return before.works() ? bothWork(before, after, speed) : mended(before, after);
    }

    /**
     * For a target that one side lacks.
     *
     * @param wholeChip that side has no bundle for the chip
     */
    static Sorted alone(@Nullable Standing before, @Nullable Standing after, boolean wholeChip) {
        if (!wholeChip) {
            return new Sorted(
                    Change.INCONCLUSIVE,
                    "Only the " + (after == null ? "old" : "new") + " side has this module.",
                    false);
        }
        if (before != null) {
            return before.works()
                    ? new Sorted(Change.CHIP_DROPPED, "The new side has no bundle for this chip.", false)
                    : new Sorted(Change.UNCHANGED, "It did not work, and the new side does not try it.", false);
        }
        return after != null && after.works()
                ? new Sorted(Change.FIXED, "Only the new side has this chip.", true)
                : new Sorted(Change.UNCHANGED, "Only the new side tries this chip, and it does not work.", false);
    }

    private static Change broken(Standing after) {
        return after.ran() ? Change.NEWLY_WRONG : Change.NEWLY_FAILING;
    }

    /** Wrong numbers are mended only once right ones have been seen. */
    private static Sorted mended(Standing before, Standing after) {
        return before.ran() && after.level() != Level.VERIFIED
                ? new Sorted(
                        Change.INCONCLUSIVE,
                        "The old one was wrong, and the new one is only "
                                + after.level().word() + ". " + after.waitingFor(),
                        false)
                : new Sorted(Change.FIXED, "It is " + after.level().word() + ". Before: " + before.whyLost(), true);
    }

    private static Sorted bothWork(Standing before, Standing after, @Nullable Speed speed) {
        Speed.Verdict verdict = speed == null ? null : speed.verdict();
        String timing = speed == null ? "" : " " + speed.describe();
        boolean provedAsFar = after.level().reaches(before.level());
        boolean passed = provedAsFar && verdict != Speed.Verdict.SLOWER && verdict != Speed.Verdict.UNKNOWN;
        if (after.repair() != null && before.repair() == null) {
            return new Sorted(
                    broken(after),
                    "It works only after a repair." + (after.failure() == null ? "" : " " + after.whyLost()) + timing,
                    passed);
        }
        if (sameCode(before.side(), after.side()) && provedAsFar) {
            return new Sorted(Change.UNCHANGED, "It has the same bytes.", true);
        }
        if (!provedAsFar) {
            return new Sorted(
                    Change.INCONCLUSIVE,
                    "It is " + after.level().word() + ", and the old one "
                            + before.level().word() + ". " + after.waitingFor(),
                    false);
        }
        if (verdict == Speed.Verdict.SLOWER || verdict == Speed.Verdict.UNKNOWN) {
            return new Sorted(
                    verdict == Speed.Verdict.SLOWER ? Change.SLOWER : Change.INCONCLUSIVE, timing.strip(), false);
        }
        if (after.repair() == null && before.repair() != null && (!before.ran() || after.level() == Level.VERIFIED)) {
            return new Sorted(Change.FIXED, "It no longer needs its repair." + timing, true);
        }
        if (after.level() == Level.INSPECTED) {
            return new Sorted(Change.INCONCLUSIVE, "It compiles as before, and no device has run either.", true);
        }
        return new Sorted(
                verdict == Speed.Verdict.FASTER ? Change.FASTER : Change.UNCHANGED,
                "It is " + after.level().word() + "."
                        + (speed == null
                                ? " It was not timed, which needs a check of each side and real hardware."
                                : timing),
                true);
    }

    static boolean sameCode(TargetChange.@Nullable Side before, TargetChange.@Nullable Side after) {
        return before != null
                && after != null
                && before.sha256() != null
                && before.sha256().equals(after.sha256())
                && before.toolchain().equals(after.toolchain());
    }
}
