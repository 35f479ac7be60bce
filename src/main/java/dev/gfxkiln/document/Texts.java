package dev.gfxkiln.document;

/** Readies text that came from outside for being stored or repeated. */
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

    /** The first {@code limit} characters, and an ellipsis if there are more. */
    public static String start(String text, int limit) {
        return text.length() <= limit ? text : text.substring(0, limit) + "...";
    }

    public static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }

    /** As one word of a POSIX shell's command line. */
    public static String shellWord(String word) {
        return word.matches("[\\w.,:=+/@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    /** A URL with any user and password left out. */
    public static String withoutLogin(String url) {
        return url.replaceFirst("://.*@", "://");
    }
}
