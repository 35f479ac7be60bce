package dev.gfxkiln.blob;

import com.google.common.util.concurrent.Futures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.commons.io.function.Uncheck;

/**
 * A file that a download is appended to. Hashing and flushing each take about as long as receiving does, so they go on
 * beside it, on threads of their own.
 */
final class PartFile implements AutoCloseable {
    private static final int BUFFERS = 4;
    private static final int BUFFER_BYTES = 512 << 10;
    private static final long FLUSH_STEP_BYTES = 64 << 20;

    private final FileChannel channel;
    private final MessageDigest digest = Sha256.start();
    private final ExecutorService hasher = Executors.newSingleThreadExecutor();
    private final ExecutorService flusher = Executors.newSingleThreadExecutor();
    private final Deque<Future<byte[]>> hashing = new ArrayDeque<>();
    private Future<?> flushing = Futures.immediateVoidFuture();
    private long length;
    private long flushed;

    /** Takes in what the file has already. */
    PartFile(FileChannel channel) throws IOException {
        this.channel = channel.position(0);
        ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
        while (channel.read(buffer.clear()) >= 0) {
            length += buffer.position();
            digest.update(buffer.flip());
        }
    }

    long length() {
        return length;
    }

    /**
     * Appends up to one buffer, and returns whether the stream may have more. What came before it broke is kept.
     *
     * @throws UncheckedIOException for a fault of the disk, so that it is not taken for a broken connection
     */
    boolean append(InputStream in) throws IOException {
        byte[] buffer = hashing.size() < BUFFERS ? new byte[BUFFER_BYTES] : await(hashing.remove());
        int filled = 0;
        try {
            while (filled < buffer.length) {
                int count = in.read(buffer, filled, buffer.length - filled);
                if (count < 0) {
                    return false;
                }
                filled += count;
            }
            return true;
        } finally {
            keep(buffer, filled);
        }
    }

    /** Ends the appending. */
    String sha256() {
        hashing.forEach(PartFile::await);
        await(flushing);
        return Sha256.finish(digest);
    }

    @Override
    public void close() {
        hasher.shutdown();
        flusher.shutdown();
    }

    private void keep(byte[] buffer, int count) {
        hashing.add(hasher.submit(() -> {
            digest.update(buffer, 0, count);
            return buffer;
        }));
        ByteBuffer bytes = ByteBuffer.wrap(buffer, 0, count);
        while (bytes.hasRemaining()) {
            Uncheck.get(() -> channel.write(bytes));
        }
        length += count;
        if (length - flushed >= FLUSH_STEP_BYTES && flushing.isDone()) {
            // The kernel reports a failed write to only one flush.
            await(flushing);
            flushed = length;
            flushing = flusher.submit(() -> {
                channel.force(false);
                return true;
            });
        }
    }

    private static <T> T await(Future<T> work) {
        return Uncheck.get(() -> Futures.getChecked(work, IOException.class));
    }
}
