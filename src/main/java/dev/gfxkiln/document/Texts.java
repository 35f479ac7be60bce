package dev.gfxkiln.document;

/** Bounds text that came from outside, before it is stored or repeated. */
public final class Texts {
    private static final String GAP = " ... ";

    private Texts() {}

    /** At most {@code limit} characters. The middle goes, since a message ends with what to do. */
    public static String shortened(String text, int limit) {
        if (text.length() <= limit) {
            return text;
        }
        int head = (limit - GAP.length()) / 2;
        int tail = text.length() - head;
        return text.substring(0, Character.isLowSurrogate(text.charAt(head)) ? head - 1 : head)
                + GAP
                + text.substring(Character.isLowSurrogate(text.charAt(tail)) ? tail + 1 : tail);
    }
}
