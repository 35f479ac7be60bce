package dev.gfxkiln.vmfb;

/** The bytes contradict their own format. */
final class Garbled extends RuntimeException {
    private static final long serialVersionUID = 1;

    Garbled(String what) {
        super(what);
    }
}
