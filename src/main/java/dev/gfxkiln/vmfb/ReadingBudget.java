package dev.gfxkiln.vmfb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * Bounds the work and the memory of one reading. Many offsets in a small file can point at the same large thing, so
 * checking each against the file's size is not enough.
 */
final class ReadingBudget {
    private static final int OBJECT_OVERHEAD = 64;

    private long steps;
    private long heap = 96L << 20;

    ReadingBudget(long fileSize) {
        steps = 4 * fileSize + (1 << 16);
    }

    void work(long count) {
        steps -= count;
        if (count < 0 || steps < 0) {
            throw new Garbled("its parts overlap, or are larger than the file");
        }
    }

    /** Accounts for an object that stays in the heap. */
    void keep(long bytes) {
        work(bytes + 1);
        heap -= bytes + OBJECT_OVERHEAD;
        if (heap < 0) {
            throw new Garbled("its tables describe more than 96 MiB of names and entries");
        }
    }

    byte[] bytes(ByteBuffer buffer) {
        keep(buffer.remaining());
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(buffer.position(), bytes);
        return bytes;
    }

    String text(ByteBuffer buffer) {
        return new String(bytes(buffer), UTF_8);
    }
}
