package dev.gfxkiln.api;

import dev.gfxkiln.document.Word;

/** Where a target stands. A bundle is in the state of its weakest module. */
public enum TargetState implements Word {
    QUEUED,
    COMPILING,
    HELD,
    VALIDATING,
    PUBLISHED,
    FAILED,
    REJECTED,
    REVOKED,
    CANCELLED;

    /** It has bytes that may be served, to a caller who accepts its level. */
    public boolean servable() {
        return this == HELD || this == VALIDATING || this == PUBLISHED;
    }

    /** It will never be served unless someone steps in. */
    public boolean lost() {
        return this == FAILED || this == REJECTED || this == REVOKED || this == CANCELLED;
    }
}
