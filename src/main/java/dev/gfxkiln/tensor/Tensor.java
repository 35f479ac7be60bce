package dev.gfxkiln.tensor;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongToDoubleFunction;

/** A tensor on disk: its elements alone, little-endian, in row-major order. It is never held in memory. */
public record Tensor(TensorType type, Path file) {
    /** Writes the value of each row-major position, rounded to the element type. */
    public static Tensor generate(TensorType type, Path file, LongToDoubleFunction values) throws IOException {
        return write(type, file, position -> type.element().bitsOf(values.applyAsDouble(position)));
    }

    /** Takes a file of raw elements, which must have just the size that the type needs. */
    public static Tensor raw(TensorType type, Path file, String name) throws IOException {
        type.requireSize(Files.size(file), name);
        return new Tensor(type, file);
    }

    /** The bits of the element at each position, which is asked for in order. */
    @FunctionalInterface
    interface Bits {
        long at(long position) throws IOException;
    }

    static Tensor write(TensorType type, Path file, Bits bits) throws IOException {
        ByteBuffer element = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long count = type.elements();
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 16)) {
            for (long position = 0; position < count; position++) {
                out.write(
                        element.putLong(0, bits.at(position)).array(),
                        0,
                        type.element().bytes());
            }
        }
        return new Tensor(type, file);
    }

    /** A copy whose floats are each moved by up to this share of their value, the same on every machine. */
    public Tensor nudged(double share, Path copy) throws IOException {
        Random random = new Random(942);
        ElementType element = type.element();
        try (Elements elements = new Elements(this)) {
            return write(type, copy, position -> {
                long bits = elements.nextBits();
                long moved = element.bitsOf(element.value(bits) * (1 + share * random.nextDouble(-1, 1)));
                return element.isFloat() && Double.isFinite(element.value(moved)) ? moved : bits;
            });
        }
    }

    /** The first elements as text, in row-major order. */
    public List<String> head(int limit) throws IOException {
        List<String> values = new ArrayList<>();
        try (Elements elements = new Elements(this)) {
            while (values.size() < Math.min(limit, type.elements())) {
                values.add(type.element().text(elements.nextBits()));
            }
        }
        return values;
    }

    /** The first element as text, which is how a scalar argument is passed. */
    public String first() throws IOException {
        try (Elements elements = new Elements(this)) {
            return type.element().text(elements.nextBits());
        }
    }
}
