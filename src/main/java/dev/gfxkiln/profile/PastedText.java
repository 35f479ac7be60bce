package dev.gfxkiln.profile;

import dev.gfxkiln.failure.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits pasted text into lines of words. It is not a shell: a backslash stays unless it continues a line or escapes
 * punctuation, so Windows paths survive, and a pipeline's brackets hold it together although logs print it unquoted.
 */
final class PastedText {
    /** Python's subprocess puts a quote around the list that it reports. */
    private static final Pattern LIST_START = Pattern.compile("'?\\[\\s*+[rf]{0,2}['\"]");

    private static final Pattern LIST_ITEM =
            Pattern.compile("\\G(?:[\\s,]|#[^\\n]*+)*+(?:[rf]{0,2}'([^'\\n]*+)'|[rf]{0,2}\"([^\"\\n]*+)\"|(]))");
    private static final Pattern CONTINUATION = Pattern.compile("(?:\\\\|(?<= )[`^])[ \\t]*+\\n(?:>>? )?");

    private final String text;
    private int at;

    private PastedText(String text) {
        this.text = text;
    }

    /** The lines that have words. A list in square brackets is one line, however it is laid out. */
    static List<List<String>> lines(String pasted) {
        // Editors and web pages turn quotes, dashes and spaces into their typographic kin.
        String plain = pasted.replaceAll("\\R", "\n")
                .replaceAll("[\\u2018\\u2019]", "'")
                .replaceAll("[\\u201c\\u201d]", "\"")
                .replaceAll("(?<![\\w-])[\\u2013\\u2014]-?(?=[A-Za-z])", "--")
                .replaceAll("[\\u200b\\ufeff]|\\e\\[[\\d;]{0,20}m", "")
                .replaceAll("\\h", " ")
                .replaceAll("(?m)^ *+```\\w*+ *+$", "")
                .replaceAll("(?m)(?<![^ \\n])`(iree-[^`\\n]*+)`", "$1")
                .replaceAll("(?<![^\\s(\\[,=])f(?=['\"](?:-|iree-))", "")
                .replaceAll("(?<==)`([^`\\n]*+)`", "\\$($1)");
        PastedText reader = new PastedText(CONTINUATION.matcher(plain).replaceAll(""));
        List<List<String>> lines = new ArrayList<>();
        while (reader.at < reader.text.length()) {
            lines.add(reader.line());
        }
        return lines.stream().filter(line -> !line.isEmpty()).toList();
    }

    private List<String> line() {
        List<String> words = new ArrayList<>();
        while (at < text.length() && text.charAt(at) != '\n') {
            if (text.charAt(at) == ' ') {
                at++;
            } else if (text.charAt(at) == '#' && !isRootPrompt()) {
                at = endOfLine();
            } else if (atList()) {
                list(words);
            } else {
                String word = word();
                if (!word.isEmpty()) {
                    words.add(word);
                }
            }
        }
        at++;
        return words;
    }

    private boolean isRootPrompt() {
        return text.startsWith("# iree-compile ", at)
                && text.substring(at, endOfLine()).contains(" --");
    }

    private boolean atList() {
        return LIST_START.matcher(text).region(at, text.length()).lookingAt();
    }

    private void list(List<String> words) {
        Matcher item = LIST_ITEM.matcher(text).region(text.indexOf('[', at) + 1, text.length());
        while (item.find()) {
            if (item.group(3) != null) {
                at = item.end();
                return;
            }
            words.add(Objects.requireNonNullElse(item.group(1), item.group(2))
                    .replace("\\\\", "\\")
                    .strip());
        }
        throw Failure.badInput("the list that starts on line " + lineNumber()
                + " is cut off, or holds something other than quoted flags.");
    }

    private String word() {
        StringBuilder word = new StringBuilder();
        int depth = 0;
        while (at < text.length()) {
            char next = text.charAt(at);
            boolean inFlag = !word.isEmpty() && word.charAt(0) == '-';
            if ((depth == 0 && (next == ' ' || next == '\n')) || (!inFlag && atList())) {
                break;
            }
            int close = next == '\'' || next == '"' ? closingQuote(next, inFlag) : -1;
            if (close >= 0) {
                word.append(text, at + 1, close);
                at = close + 1;
                continue;
            }
            if (next == '\\' && at + 1 < text.length() && " (){}'\",".indexOf(text.charAt(at + 1)) >= 0) {
                word.append(text.charAt(at + 1));
                at += 2;
                continue;
            }
            if (inFlag && (next == '(' || next == ')')) {
                depth = Math.max(0, depth + (next == '(' ? 1 : -1));
            }
            word.append(next);
            at++;
        }
        if (depth > 0) {
            throw Failure.badInput("a bracket in "
                    + word.substring(0, Math.min(60, word.length())).strip()
                    + " is never closed. Is the text cut off?");
        }
        return word.toString().replaceFirst(",$", "");
    }

    /** A flag's quotes may span lines. In prose a lone quote is an apostrophe, and -1 says so. */
    private int closingQuote(char quote, boolean inFlag) {
        boolean flag = inFlag || text.startsWith("-", at + 1);
        if (!flag && at > 0 && Character.isLetter(text.charAt(at - 1))) {
            return -1;
        }
        int close = text.indexOf(quote, at + 1);
        if (flag && close < 0) {
            throw Failure.badInput("the quote on line " + lineNumber() + " is never closed. Is the text cut off?");
        }
        return flag || (close >= 0 && text.substring(at, close).indexOf('\n') < 0) ? close : -1;
    }

    private int endOfLine() {
        int end = text.indexOf('\n', at);
        return end < 0 ? text.length() : end;
    }

    private long lineNumber() {
        return 1 + text.chars().limit(at).filter(character -> character == '\n').count();
    }
}
