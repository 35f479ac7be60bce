package dev.gfxkiln.client;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Downloaded bytes, by digest. A file has its final name only once its digest was checked, a broken download goes on
 * where it stopped, and processes that want the same blob download it once.
 */
public final class BlobCache {
    private static final int TRIES_WITHOUT_PROGRESS = 3;
    private static final int BUFFER_BYTES = 1 << 20;
    /** A file lock belongs to the whole process, so its threads need one of their own. */
    private static final Map<Path, Object> IN_USE = new ConcurrentHashMap<>();

    private final Path folder;
    private final FileDigests digests;
    private final Consumer<String> notes;

    /** A blob's bytes from an offset on. */
    @FunctionalInterface
    public interface Origin {
        InputStream from(long offset) throws IOException;
    }

    public BlobCache(Path home, Consumer<String> notes) {
        this.folder = home.resolve("cache/blobs");
        this.digests = new FileDigests(home);
        this.notes = notes;
    }

    public FileDigests digests() {
        return digests;
    }

    /** The cached file, unless it is missing or damaged. */
    public Optional<Path> find(Blob blob) throws IOException {
        Path file = folder.resolve(blob.sha256());
        return digests.holds(file, blob) ? Optional.of(file) : Optional.empty();
    }

    public Path get(Blob blob, Origin origin) throws IOException, InterruptedException {
        Path file = Files.createDirectories(folder).resolve(blob.sha256());
        synchronized (IN_USE.computeIfAbsent(file, path -> new Object())) {
            try (FileChannel lock = FileChannel.open(folder.resolve(blob.sha256() + ".lock"), CREATE, WRITE)) {
                lock.lock();
                if (!digests.holds(file, blob)) {
                    Path part = folder.resolve(blob.sha256() + ".part");
                    download(blob, origin, part);
                    Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
                    digests.remember(file, blob);
                }
            }
        }
        return file;
    }

    /** Keeps bytes whose digest was not known beforehand. */
    public Blob add(String name, InputStream in) throws IOException {
        Path draft = AtomicFile.draftOf(folder.resolve("new"));
        // A process that is asked to stop never reaches the finally block.
        draft.toFile().deleteOnExit();
        try {
            Files.copy(in, draft);
            Blob blob = Blob.of(draft).named(name);
            digests.remember(Files.move(draft, folder.resolve(blob.sha256()), StandardCopyOption.ATOMIC_MOVE), blob);
            return blob;
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private void download(Blob blob, Origin origin, Path part) throws IOException, InterruptedException {
        try (FileChannel channel = FileChannel.open(part, CREATE, READ, WRITE)) {
            if (blob.size() >= FileDigests.LARGE_BYTES) {
                notes.accept((channel.size() == 0 ? "Downloading " : "Resuming ") + blob.name() + " ("
                        + Sizes.of(blob.size()) + ")");
            }
            // A second, whole download tells a bad leftover or an ignored Range from a store that has wrong bytes.
            for (int pass = 0; pass < 2; pass++) {
                Download download = new Download(blob, channel);
                download.complete(origin);
                if (download.intact()) {
                    channel.force(false);
                    return;
                }
                channel.truncate(0);
            }
        }
        throw new Failure(
                Failure.Kind.FAILED,
                blob.name() + " came twice with other bytes than those of its digest, " + blob.sha256()
                        + ", and was not kept. The store, or a proxy before it, has a damaged copy: tell its"
                        + " operator.");
    }

    /** One way through a blob, over as many connections as it takes. */
    private static final class Download {
        private final Blob blob;
        private final FileChannel channel;
        private final MessageDigest digest = Sha256.start();
        private final byte[] buffer = new byte[BUFFER_BYTES];
        private long length;

        Download(Blob blob, FileChannel channel) throws IOException {
            this.blob = blob;
            this.channel = channel.position(0);
            for (int count = channel.read(ByteBuffer.wrap(buffer));
                    count >= 0;
                    count = channel.read(ByteBuffer.wrap(buffer))) {
                digest.update(buffer, 0, count);
                length += count;
            }
        }

        void complete(Origin origin) throws IOException, InterruptedException {
            int fruitless = 0;
            while (length < blob.size()) {
                long before = length;
                Failure stop = append(origin);
                fruitless = length > before ? 0 : fruitless + 1;
                if (fruitless == TRIES_WITHOUT_PROGRESS) {
                    throw new Failure(
                            stop.kind(),
                            blob.name() + " stopped after " + length + " of " + blob.size() + " bytes. "
                                    + stop.message());
                }
                Thread.sleep(250L * fruitless);
            }
        }

        boolean intact() {
            return length == blob.size() && Sha256.finish(digest).equals(blob.sha256());
        }

        /** Takes what one connection gives, and returns what to say if no other gives more. */
        private Failure append(Origin origin) throws IOException {
            try (InputStream in = origin.from(length)) {
                for (int count = in.read(buffer); count >= 0 && length <= blob.size(); count = in.read(buffer)) {
                    keep(count);
                }
                return new Failure(Failure.Kind.FAILED, "The store's copy is cut short: tell its operator.");
            } catch (UncheckedIOException e) {
                throw requireNonNull(e.getCause());
            } catch (IOException e) {
                return new Failure(
                        Failure.Kind.UNAVAILABLE,
                        "The connection broke: " + e.getMessage() + ". Run the command again to resume.");
            } catch (Failure e) {
                return e.kind() == Failure.Kind.NOT_FOUND
                        ? new Failure(Failure.Kind.FAILED, "The store does not have it: tell its operator.")
                        : e;
            }
        }

        /** A full disk is unchecked here, so that it is not taken for a broken connection. */
        private void keep(int count) {
            try {
                ByteBuffer bytes = ByteBuffer.wrap(buffer, 0, count);
                while (bytes.hasRemaining()) {
                    channel.write(bytes);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            digest.update(buffer, 0, count);
            length += count;
        }
    }
}
