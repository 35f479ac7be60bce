package dev.gfxkiln.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a log of any size into lines of bounded length, without colour codes or control characters. */
final class LogLines {
    private static final int MAX_LINE = 8192;

    /** A longer line comes in pieces that overlap, so that a message on a seam is whole in one of them. */
    private static final int OVERLAP = 1024;

    private static final Pattern ESCAPE =
            Pattern.compile("(?:\\e|\ufffd|␛|\\^\\[|\\\\x1b|\\\\u001b|\\\\033)\\[[0-9;?]{0,24}[A-Za-z]");

    /** What CI systems, pytest, Docker and quoting put before a tool's own words. */
    private static final Pattern PREFIX = Pattern.compile("(?:(?:[^\\t]{1,80}\\t){0,2}\\[?\\d{4}-\\d\\d-\\d\\d[T"
            + " ]\\d\\d:\\d\\d:\\d\\d[.,\\d]{0,10}(?:Z|[+-][\\d:]{4,5})?]? ?|\\[?\\d\\d:\\d\\d:\\d\\d[.,\\d]{0,10}]? |E"
            + " {3}|##\\[\\w{1,9}]|#\\d{1,3} \\d{1,5}\\.\\d{1,3} |> |std(?:err|out) F | {0,8}\\d{1,7}\\t|[\\w.-]{1,40}"
            + " {1,9}\\| ){1,4}");

    private LogLines() {}

    /** Reads UTF-8, or the UTF-16 that PowerShell writes. Bytes that are neither are replaced, not refused. */
    static Reader decode(InputStream log) throws IOException {
        InputStream in = new BufferedInputStream(log);
        in.mark(2);
        int mark = in.read() << 8 | in.read();
        in.reset();
        return new InputStreamReader(in, mark == 0xfffe || mark == 0xfeff ? StandardCharsets.UTF_16 : UTF_8);
    }

    static void read(Reader log, Consumer<String> lines) throws IOException {
        char[] buffer = new char[1 << 16];
        char[] line = new char[MAX_LINE];
        int length = 0;
        for (int count = log.read(buffer); count >= 0; count = log.read(buffer)) {
            for (int i = 0; i < count; i++) {
                char character = buffer[i];
                if (character == '\n' || character == '\r') {
                    emit(line, length, lines);
                    length = 0;
                } else if (character >= ' ' ? character != '\ufeff' : character == '\t' || character == '\033') {
                    if (length == MAX_LINE) {
                        emit(line, length, lines);
                        System.arraycopy(line, MAX_LINE - OVERLAP, line, 0, OVERLAP);
                        length = OVERLAP;
                    }
                    line[length++] = character > '~' && Character.isSpaceChar(character) ? ' ' : character;
                }
            }
        }
        emit(line, length, lines);
    }

    private static void emit(char[] characters, int length, Consumer<String> lines) {
        String line = new String(characters, 0, length);
        if (line.indexOf('[') >= 0) {
            line = ESCAPE.matcher(line).replaceAll("");
        }
        if (!line.isBlank()) {
            lines.accept(line.replace('\033', ' '));
        }
    }

    static String withoutPrefix(String line) {
        Matcher prefix = PREFIX.matcher(line);
        return (prefix.lookingAt() ? line.substring(prefix.end()) : line).stripTrailing();
    }

    static String shorten(String text, int limit) {
        if (text.length() <= limit) {
            return text;
        }
        return text.substring(0, Character.isHighSurrogate(text.charAt(limit - 1)) ? limit - 1 : limit) + "…";
    }
}
