package dev.gfxkiln.profile;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A flag that names a tuning spec or a transform library. These are the only files that flags can name, and they travel
 * as blobs.
 *
 * @param path as it was written, with forward slashes
 * @param entryPoint a library's {@code @sequence}, or empty
 */
public record SpecFlag(String name, String path, String entryPoint) {
    public static final String TUNING_SPEC = "iree-codegen-tuning-spec-path";
    public static final String TRANSFORM_LIBRARY = "iree-codegen-transform-dialect-library";
    public static final int MAX_BYTES = 16 << 20;

    private static final Pattern FILE =
            Pattern.compile("(\\P{Cntrl}+\\.mlir(?:bc)?)(@[\\w.]{1,100})?", Pattern.CASE_INSENSITIVE);

    /** Empty for any other flag. */
    public static Optional<SpecFlag> of(Argument flag) {
        if (!flag.name().equals(TUNING_SPEC) && !flag.name().equals(TRANSFORM_LIBRARY)) {
            return Optional.empty();
        }
        Matcher file = FILE.matcher(Objects.requireNonNullElse(flag.value(), ""));
        if (!file.matches()) {
            throw Failure.badInput(flag + " is refused: it must name a .mlir or .mlirbc file.");
        }
        return Optional.of(new SpecFlag(
                flag.name(), file.group(1).replace('\\', '/'), Objects.requireNonNullElse(file.group(2), "")));
    }

    public String fileName() {
        return lastElement(path);
    }

    /** The name under which a client uploads this file: its path, made one that stays inside a folder. */
    public String attachmentName() {
        return Stream.of(path.split("/"))
                .filter(element -> !element.isEmpty() && !element.equals("."))
                .map(element -> element.equals("..") ? "_" : element.replace(':', '_'))
                .collect(joining("/"));
    }

    /** The attachment of this very path, or else the only one of this file name. */
    public Optional<Blob> find(List<Blob> attachments) {
        List<Blob> namesakes = attachments.stream()
                .filter(blob -> lastElement(blob.name()).equals(fileName()))
                .distinct()
                .toList();
        return namesakes.stream()
                .filter(blob -> namesakes.size() == 1 || blob.name().equals(attachmentName()))
                .findFirst();
    }

    /** The same flag, naming another file. */
    public Argument naming(String file) {
        return new Argument(name, file + entryPoint);
    }

    private static String lastElement(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
