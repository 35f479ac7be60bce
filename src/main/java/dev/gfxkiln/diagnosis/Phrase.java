package dev.gfxkiln.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.failure.Failure;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Words to look for in a line, in any letter case. {@code {name}} stands for a value, {@code {name...}} for the rest of
 * the line, {@code *} for anything, and a leading {@code ^} for the line's start. Unlike a regular expression, no phrase can make matching slow.
 */
final class Phrase {
    /** How many characters in a row a phrase must spell out, so that {@link PhraseIndex} can find it. */
    static final int KEY_LENGTH = 6;

    private static final Pattern GAP = Pattern.compile("\\{(\\w+(?:\\.\\.\\.)?)}|\\*");
    private static final int MAX_VALUE = 200;

    /** Where a phrase starts in a line, and the values in its gaps. */
    record Match(int start, Map<String, String> values) {}

    /** One more than there are gaps. Only the first and the last may be empty. */
    private final List<String> words = new ArrayList<>();

    private final List<String> gaps = new ArrayList<>();

    private final boolean anchored;

    Phrase(String written) {
        anchored = written.startsWith("^");
        String text = written.substring(anchored ? 1 : 0);
        Matcher gap = GAP.matcher(text);
        int end = 0;
        while (gap.find()) {
            if (end > 0 && gap.start() == end) {
                throw Failure.badInput("'" + text + "' has two gaps with no words between them.");
            }
            words.add(fold(text.substring(end, gap.start())));
            gaps.add(requireNonNullElse(gap.group(1), ""));
            end = gap.end();
        }
        words.add(fold(text.substring(end)));
        if (longestWords().length() < KEY_LENGTH) {
            throw Failure.badInput(
                    "'" + text + "' would match too much: spell out at least " + KEY_LENGTH + " characters in a row.");
        }
    }

    /** Lower case, with one kind of quote and of space. The result is as long as the text. */
    static String fold(String text) {
        char[] characters = text.toCharArray();
        for (int i = 0; i < characters.length; i++) {
            characters[i] = switch (characters[i]) {
                case '`', '"', '‘', '’', '“', '”' -> '\'';
                case '\t' -> ' ';
                default -> Character.toLowerCase(characters[i]);
            };
        }
        return new String(characters);
    }

    String longestWords() {
        return Collections.max(words, Comparator.comparingInt(String::length));
    }

    List<String> names() {
        return gaps.stream().map(gap -> gap.replace("...", "")).toList();
    }

    Optional<Match> find(String line, String folded) {
        int[] starts = new int[words.size()];
        int from = 0;
        for (int i = 0; i < starts.length; i++) {
            starts[i] = folded.indexOf(words.get(i), from);
            if (starts[i] < 0 || (anchored && starts[0] > 0)) {
                return Optional.empty();
            }
            from = starts[i] + words.get(i).length();
        }
        int last = starts.length - 1;
        if (words.get(last).isEmpty()) {
            starts[last] = gaps.get(last - 1).endsWith("...") ? line.length() : endOfWord(folded, starts[last]);
        }
        if (words.get(0).isEmpty()) {
            starts[0] = folded.lastIndexOf(' ', starts[1] - 1) + 1;
        } else if (last > 0 && !words.get(1).isEmpty() && !anchored) {
            // The opening words may also occur earlier, in a path for example.
            starts[0] =
                    folded.lastIndexOf(words.get(0), starts[1] - words.get(0).length());
        }
        Map<String, String> values = new HashMap<>();
        List<String> names = names();
        for (int i = 0; i < last; i++) {
            String value = line.substring(starts[i] + words.get(i).length(), starts[i + 1])
                    .strip();
            if (!names.get(i).isEmpty() && !value.isEmpty()) {
                values.put(names.get(i), LogLines.shorten(value, MAX_VALUE));
            }
        }
        return Optional.of(new Match(starts[0], values));
    }

    private static int endOfWord(String folded, int start) {
        int end = start;
        while (end < folded.length() && " ;,')".indexOf(folded.charAt(end)) < 0) {
            end++;
        }
        return end > start && folded.charAt(end - 1) == '.' ? end - 1 : end;
    }
}
