package dev.gfxkiln.diagnosis;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.blob.Sha256;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Names a failure by what stays the same when it comes back. */
final class Signature {
    private static final Pattern QUOTED_PATH =
            Pattern.compile("(?<=['\"`])(?!-)[^'\"`/\\\\]{0,80}[/\\\\][^'\"`]*+(?=['\"`])");
    private static final Pattern FILE =
            Pattern.compile(".*(?:[/\\\\]|\\.(?:mlir|mlirbc|vmfb|irpa|onnx|py|npy|bin|c|cc|cpp)\\b).*");
    private static final Pattern NUMBER = Pattern.compile(
            "0x\\p{XDigit}++|(?<=dispatch_)\\d++|(?<=[%#^])\\w++|(?<![\\w.])-?\\d[\\d.]*+(?:e[+-]?\\d++)?(?!\\w)");

    private Signature() {}

    static String of(String cause, List<String> details) {
        return Sha256.of(Stream.concat(Stream.of(cause), details.stream().map(Signature::steady))
                        .collect(joining("\n")))
                .substring(0, 16);
    }

    private static String steady(String detail) {
        String words = Arrays.stream(QUOTED_PATH.matcher(detail).replaceAll("/").split("\\s+"))
                .map(word -> FILE.matcher(word).matches() ? "PATH" : word)
                .collect(joining(" "));
        return Phrase.fold(NUMBER.matcher(words).replaceAll("N"));
    }
}
