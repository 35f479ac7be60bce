package dev.gfxkiln.vmfb;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** Little-endian views of mapped bytes. Reading past one's end throws {@link IndexOutOfBoundsException}. */
final class Buffers {
    static final ByteBuffer EMPTY = ByteBuffer.allocate(0).asReadOnlyBuffer();

    private Buffers() {}

    static ByteBuffer slice(ByteBuffer buffer, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, buffer.limit());
        return buffer.slice((int) offset, (int) length).order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer from(ByteBuffer buffer, long offset) {
        return slice(buffer, offset, buffer.limit() - offset);
    }

    /** Up to {@code length} bytes as characters, one for each. */
    static String ascii(ByteBuffer buffer, int offset, int length) {
        StringBuilder text = new StringBuilder();
        for (int index = offset; index < buffer.limit() && index - offset < length; index++) {
            text.append((char) (buffer.get(index) & 0xff));
        }
        return text.toString();
    }

    static int u16(ByteBuffer buffer, int offset) {
        return Short.toUnsignedInt(buffer.getShort(offset));
    }

    static long u32(ByteBuffer buffer, int offset) {
        return Integer.toUnsignedLong(buffer.getInt(offset));
    }
}
