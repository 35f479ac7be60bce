package dev.gfxkiln.api;

import dev.gfxkiln.document.Word;

/** How much has been proved of a vmfb, weakest first. */
public enum Level implements Word {
    INSPECTED,
    LOADED,
    VERIFIED;

    public boolean reaches(Level wanted) {
        return compareTo(wanted) >= 0;
    }
}
