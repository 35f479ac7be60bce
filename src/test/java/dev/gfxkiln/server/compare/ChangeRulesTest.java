package dev.gfxkiln.server.compare;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChangeRulesTest {
    private static final Diagnosis CRASH = Diagnosis.of("compiler-crash", Owner.COMPILER, "It crashed.", "");
    private static final Repair REPAIR = new Repair(List.of("--flag"), List.of("why"), 1);
    private static final ChangeRules.Standing OLD = works("old", Level.VERIFIED);
    private static final ChangeRules.Standing NEW = works("new", Level.VERIFIED);

    @Test
    void aLossIsARegressionOnlyWhenItSaysSomethingOfTheModel() {
        assertSorted(OLD, lost(CRASH, false), null, Change.NEWLY_FAILING, false);
        assertSorted(OLD, lost(CRASH, true), null, Change.NEWLY_WRONG, false);
        for (Diagnosis noVerdict : List.of(
                Diagnosis.of("timeout", Owner.COMPILER, "", ""),
                Diagnosis.of("worker-lost", Owner.NODE, "", ""),
                Diagnosis.of("host-out-of-memory", Owner.CAPACITY, "", ""))) {
            assertSorted(OLD, lost(noVerdict, false), null, Change.INCONCLUSIVE, false);
            assertSorted(lost(noVerdict, false), NEW, null, Change.INCONCLUSIVE, true);
        }
        assertSorted(lost(CRASH, false), lost(CRASH, false), null, Change.UNCHANGED, false);
    }

    @Test
    void aMissingDeviceIsInconclusiveAndPassesOnlyWhereTheOldOneHadNoneEither() {
        assertSorted(OLD, works("new", Level.INSPECTED), null, Change.INCONCLUSIVE, false);
        assertSorted(works("old", Level.INSPECTED), works("new", Level.INSPECTED), null, Change.INCONCLUSIVE, true);
        assertSorted(works("old", Level.INSPECTED), works("old", Level.INSPECTED), null, Change.UNCHANGED, true);
        assertSorted(lost(CRASH, true), works("new", Level.INSPECTED), null, Change.INCONCLUSIVE, false);
        assertSorted(lost(CRASH, false), works("new", Level.INSPECTED), null, Change.FIXED, true);
    }

    @Test
    void aNewRepairIsARegressionThatMayBePublished() {
        ChangeRules.Standing repaired = new ChangeRules.Standing(NEW.side(), CRASH, false, REPAIR, List.of(), "");
        assertSorted(OLD, repaired, null, Change.NEWLY_FAILING, true);
        assertSorted(OLD, repaired, speed(Speed.Verdict.SLOWER), Change.NEWLY_FAILING, false);
        assertSorted(repaired, OLD, null, Change.FIXED, true);
        assertSorted(repaired, repaired, null, Change.UNCHANGED, true);
    }

    @Test
    void speedCountsOnlyAsTimed() {
        assertSorted(OLD, NEW, speed(Speed.Verdict.SLOWER), Change.SLOWER, false);
        assertSorted(OLD, NEW, speed(Speed.Verdict.FASTER), Change.FASTER, true);
        assertSorted(OLD, NEW, speed(Speed.Verdict.SAME), Change.UNCHANGED, true);
        assertSorted(OLD, NEW, Speed.unknown("The device left"), Change.INCONCLUSIVE, false);
        assertThat(ChangeRules.sort(OLD, NEW, null).detail()).contains("not timed");
    }

    private static void assertSorted(
            ChangeRules.Standing before, ChangeRules.Standing after, Speed speed, Change change, boolean passed) {
        assertThat(ChangeRules.sort(before, after, speed))
                .extracting(ChangeRules.Sorted::change, ChangeRules.Sorted::passed)
                .containsExactly(change, passed);
    }

    private static Speed speed(Speed.Verdict verdict) {
        return new Speed(verdict, "card", 1.0, 2.0, null);
    }

    private static ChangeRules.Standing works(String bytes, Level level) {
        return new ChangeRules.Standing(
                side(level == Level.INSPECTED ? TargetState.HELD : TargetState.PUBLISHED, level, bytes),
                null,
                true,
                null,
                List.of(),
                "");
    }

    private static ChangeRules.Standing lost(Diagnosis why, boolean ran) {
        return new ChangeRules.Standing(
                side(ran ? TargetState.REJECTED : TargetState.FAILED, null, null), why, ran, null, List.of(), "");
    }

    private static TargetChange.Side side(TargetState state, Level level, String bytes) {
        return new TargetChange.Side("build", 1, "3.14.0", state, level, bytes, null, null, null, null);
    }
}
