package dev.gfxkiln.api.compare;

import dev.gfxkiln.document.Word;

/** What became of a target, in the order of a report. */
public enum Change implements Word {
    NEWLY_FAILING,
    NEWLY_WRONG,
    CHIP_DROPPED,
    SLOWER,
    INCONCLUSIVE,
    FIXED,
    FASTER,
    UNCHANGED;

    public boolean regression() {
        return compareTo(INCONCLUSIVE) < 0;
    }
}
