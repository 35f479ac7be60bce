package dev.gfxkiln.diagnosis;

import dev.gfxkiln.document.Word;

/** Whose fault a failure is. */
public enum Owner implements Word {
    MODEL,
    /** The flags, the profile or the chip that was asked for. */
    REQUEST,
    COMPILER,
    NODE,
    CAPACITY,
    /** The artifact does not fit the chip or the runtime. */
    MISMATCH,
    UNKNOWN,
    /** The log shows no failure. */
    NONE
}
