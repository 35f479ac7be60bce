package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.document.Word;
import io.quarkus.qute.TemplateExtension;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** How the templates write values. Each method is a property of its first parameter. */
@TemplateExtension
public final class Formats {
    private static final Map<String, String> ACTS = Map.ofEntries(
            Map.entry("failure.open", "opened it again"),
            Map.entry("failure.acknowledged", "acknowledged it"),
            Map.entry("failure.fixed", "marked it fixed"),
            Map.entry("failure.note", "added a note"),
            Map.entry("worker.drain", "drained it"),
            Map.entry("worker.resume", "resumed it"),
            Map.entry("device.quarantine", "quarantined it"),
            Map.entry("device.release", "released it"),
            Map.entry("build.cancel", "cancelled it"),
            Map.entry("build.retry", "retried it"),
            Map.entry("bundle.revoke", "revoked it"),
            Map.entry("bundle.lift", "lifted it"),
            Map.entry("bundle.revalidate", "had it validated again"),
            Map.entry("bisect.start", "started a bisection"),
            Map.entry("bisect.cancel", "stopped its bisection"),
            Map.entry("comparison.stop", "stopped it"),
            Map.entry("comparison.resume", "resumed it"),
            Map.entry("comparison.publish", "published it"));

    private Formats() {}

    /** A piece of a message: what stood between backticks is code. */
    public record Piece(String text, boolean code) {}

    public static String word(Word constant) {
        return constant.word();
    }

    /** What its actor did, as the rest of a sentence. */
    public static String act(AuditEntry entry) {
        return ACTS.getOrDefault(entry.action(), entry.action());
    }

    public static String inUrl(String text) {
        return ApiClient.encode(text);
    }

    public static String ago(Instant time) {
        long seconds = Duration.between(time, Instant.now()).toSeconds();
        if (seconds < 60) {
            return seconds < 5 ? "just now" : seconds + " s ago";
        }
        if (seconds < 3600) {
            return seconds / 60 + " min ago";
        }
        return seconds < 48 * 3600 ? seconds / 3600 + " h ago" : seconds / (24 * 3600) + " days ago";
    }

    public static String asDuration(Number milliseconds) {
        double millis = milliseconds.doubleValue();
        long seconds = Math.round(millis / 1000);
        if (millis < 1000) {
            return millis > 0 && millis < 10 && millis != Math.rint(millis)
                    ? format("%.3g ms", millis)
                    : Math.round(millis) + " ms";
        }
        if (seconds < 60) {
            return format("%.1f s", millis / 1000);
        }
        if (seconds < 3600) {
            return seconds / 60 + " min " + seconds % 60 + " s";
        }
        return seconds < 48 * 3600
                ? seconds / 3600 + " h " + seconds / 60 % 60 + " min"
                : seconds / (24 * 3600) + " days";
    }

    public static String asBytes(Number bytes) {
        int unit = Math.min(4, Math.max(0, 63 - Long.numberOfLeadingZeros(bytes.longValue())) / 10);
        return unit == 0
                ? bytes + " B"
                : format("%.1f %ciB", bytes.doubleValue() / (1L << (10 * unit)), "KMGT".charAt(unit - 1));
    }

    /** Only everything is 100%, and only nothing is 0%. */
    public static String asPercent(Number share) {
        double value = share.doubleValue();
        if (value > 0.99 && value < 1) {
            return format("%.1f%%", Math.floor(value * 1000) / 10);
        }
        return value > 0 && value < 0.005 ? "<1%" : Math.round(value * 100) + "%";
    }

    public static String grouped(Number count) {
        return format("%,d", count.longValue());
    }

    public static String counted(Number count, String noun) {
        return grouped(count) + " " + noun + (count.longValue() == 1 ? "" : "s");
    }

    public static List<Piece> pieces(String message) {
        String[] parts = message.split("`", -1);
        return parts.length % 2 == 0
                ? List.of(new Piece(message, false))
                : IntStream.range(0, parts.length)
                        .mapToObj(index -> new Piece(parts[index], index % 2 == 1))
                        .toList();
    }

    @com.google.errorprone.annotations.FormatMethod
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
