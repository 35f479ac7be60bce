package dev.gfxkiln.weights;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A named tensor, as a model declares it or as an archive stores it. Each side may know only part of it.
 *
 * @param element as MLIR spells it, such as {@code bf16}; null when it is not known
 * @param shape null when it is not known
 * @param bytes negative when it is not known
 */
public record Parameter(
        String name, @Nullable String element, @Nullable List<Long> shape, long bytes) {
    /** Stands for the element type of a tensor in one of GGUF's block formats. */
    static final String BLOCKS = "quantized";

    private static final Pattern TENSOR =
            Pattern.compile("tensor<((?:\\d{1,13}x){0,32}+)([A-Za-z]\\w*+|complex<\\w++>)>");
    private static final Pattern BITS = Pattern.compile("(?:[su]?i|b?f)(\\d{1,3})(?:E\\w++)?+");

    /** From an MLIR type. Only the name is known of a tensor with dynamic dimensions or an encoding. */
    public static Parameter declared(String name, String type) {
        Matcher tensor = TENSOR.matcher(type.replace(" ", ""));
        if (!tensor.matches()) {
            return new Parameter(name, null, null, -1);
        }
        List<Long> shape = Pattern.compile("x")
                .splitAsStream(tensor.group(1))
                .filter(size -> !size.isEmpty())
                .map(Long::valueOf)
                .toList();
        String element = tensor.group(2);
        int bits = bits(element);
        double count = shape.stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b);
        return new Parameter(name, element, shape, bits == 0 ? -1 : (long) Math.ceil(count * bits / 8));
    }

    /** Whether a model that declares this gets the right numbers from the stored one. */
    boolean isSatisfiedBy(Parameter stored) {
        boolean sameSize = bytes < 0 || stored.bytes < 0 || bytes == stored.bytes;
        if (element == null || shape == null || stored.element == null || stored.shape == null) {
            return sameSize;
        }
        if (stored.element.equals(BLOCKS)) {
            return isInteger(element);
        }
        // No archive has a type for elements below a byte, so they are stored packed, as integers.
        if (bits(element) % 8 != 0 && isInteger(stored.element)) {
            return sameSize;
        }
        return sameSize
                && signless(element).equals(signless(stored.element))
                && squeezed(shape).equals(squeezed(stored.shape));
    }

    /** Such as {@code 64x64xf16}, or its size where an archive records no more. */
    String describe() {
        String size = bytes < 0 ? "" : bytes + " bytes";
        return element == null || shape == null
                ? size
                : shape.stream().map(length -> length + "x").collect(joining())
                        + element
                        + (bytes < 0 ? "" : " (" + size + ")");
    }

    /** 0 when it is not known. IREE stores an i1 in a byte. */
    private static int bits(String element) {
        Matcher width = BITS.matcher(element);
        return element.equals("i1") ? 8 : width.matches() ? Integer.parseInt(width.group(1)) : 0;
    }

    private static boolean isInteger(String element) {
        return element.matches("[su]?i\\d+");
    }

    /** MLIR's integers have no sign, and a boolean is a byte. */
    private static String signless(String element) {
        return element.equals("i1") ? "i8" : element.replaceFirst("^[su]i", "i");
    }

    /** A dimension of 1 moves no element. */
    private static List<Long> squeezed(List<Long> shape) {
        return shape.stream().filter(size -> size != 1).toList();
    }
}
