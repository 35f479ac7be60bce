package dev.gfxkiln.tensor;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;

/** Reads a tensor's elements in order through a small buffer. */
final class Elements implements Closeable {
    private final Tensor tensor;
    private final InputStream in;
    private final ByteBuffer buffer =
            ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN).limit(0);

    Elements(Tensor tensor) throws IOException {
        this.tensor = tensor;
        this.in = Files.newInputStream(tensor.file());
    }

    long nextBits() throws IOException {
        if (!buffer.hasRemaining()) {
            buffer.clear().limit(in.readNBytes(buffer.array(), 0, buffer.capacity()));
        }
        ElementType element = tensor.type().element();
        if (buffer.remaining() < element.bytes()) {
            throw new EOFException(tensor.file() + " ends before " + tensor.type() + " does");
        }
        return element.bits(buffer);
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
