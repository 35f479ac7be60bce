package dev.gfxkiln.blob;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.failsafe.RetryPolicy;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Retries;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.files.ExclusiveLock;
import dev.gfxkiln.files.Folders;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOConsumer;

/**
 * A client's or a worker's bytes, by digest. A file has its final name only once its digest was checked, a broken
 * download goes on where it stopped, and processes that want the same blob download it once.
 */
public final class BlobCache {

    private static final Duration BETWEEN_NOTES = Duration.ofSeconds(5);
    private static final String TELL =
            "tell its operator, who can mend it with `gfxkiln fsck --repair`, or by exporting it again.";
    private static final RetryPolicy<Object> WITHOUT_PROGRESS = RetryPolicy.builder()
            .handle(Failure.class)
            .withMaxAttempts(3)
            .withBackoff(Duration.ofMillis(250), Duration.ofMillis(500))
            .build();

    private final Path folder;
    private final FileDigests digests;
    private final Consumer<String> notes;

    /** A blob's bytes from an offset on. */
    @FunctionalInterface
    public interface Origin {
        InputStream from(long offset) throws IOException;
    }

    /** A blob with its lock and its unfinished download, or a draft that a killed process left. */
    public record Entry(String name, long bytes, Instant used) {}

    public BlobCache(Path root, Consumer<String> notes) {
        this.folder = root.resolve("blobs");
        this.digests = new FileDigests(root);
        this.notes = notes;
    }

    public static BlobCache ofClient(Path home, Consumer<String> notes) {
        return new BlobCache(home.resolve("cache"), notes);
    }

    public FileDigests digests() {
        return digests;
    }

    /** Whether a file of this name is here. It is not checked, and does not count as used. */
    public boolean has(String sha256) {
        return Files.exists(folder.resolve(sha256));
    }

    /** The cached file, unless it is missing or damaged. */
    public Optional<Path> find(Blob blob) throws IOException {
        Path file = folder.resolve(blob.sha256());
        // The lock's time records the use, since a blob whose own time changed would be hashed again.
        lock(blob.sha256()).toFile().setLastModified(System.currentTimeMillis());
        return digests.holds(file, blob) ? Optional.of(file) : Optional.empty();
    }

    public Path get(Blob blob, Origin origin) throws IOException {
        return admit(blob, part -> download(blob, origin, part));
    }

    /** Keeps a copy of a file that has the blob's bytes. */
    public Path put(Blob blob, Path file) throws IOException {
        return admit(blob, part -> Files.copy(file, part, StandardCopyOption.REPLACE_EXISTING));
    }

    /** Keeps bytes whose digest was not known beforehand. */
    public Blob add(String name, InputStream in) throws IOException {
        Path draft = AtomicWrite.draftIn(folder);
        // A process that is asked to stop never reaches the finally block.
        draft.toFile().deleteOnExit();
        try {
            Files.copy(in, draft);
            Blob blob = Blob.of(draft).named(name);
            admit(blob, part -> Files.move(draft, part, StandardCopyOption.REPLACE_EXISTING));
            return blob;
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    public List<Entry> leastRecentlyUsedFirst() throws IOException {
        return Folders.files(folder).stream()
                .map(file -> file.getFileName().toString().replaceFirst("\\.(lock|part)$", ""))
                .distinct()
                .map(this::entry)
                .sorted(Comparator.comparing(Entry::used))
                .toList();
    }

    /**
     * Removes the least recently used blobs until {@code bytes} are freed, and returns how many were.
     *
     * @param inUse a blob that was asked for this recently may be open in some process, and stays
     * @param kept digests that stay
     */
    public long evict(long bytes, Duration inUse, Set<String> kept) throws IOException {
        Instant idleBefore = Instant.now().minus(inUse);
        long freed = 0;
        for (Entry entry : leastRecentlyUsedFirst()) {
            if (freed < bytes && entry.used().isBefore(idleBefore) && !kept.contains(entry.name())) {
                freed += remove(entry.name(), idleBefore) ? entry.bytes() : 0;
            }
        }
        return freed;
    }

    private boolean remove(String name, Instant idleBefore) throws IOException {
        // A blob from an earlier release may have no lock, and the one that is made here is no sign of use.
        if (lock(name).toFile().createNewFile()) {
            lock(name).toFile().setLastModified(0);
        }
        return ExclusiveLock.hold(lock(name), () -> {
            boolean idle = entry(name).used().isBefore(idleBefore);
            if (idle) {
                digests.forget(folder.resolve(name));
                for (Path file : files(name)) {
                    Files.deleteIfExists(file);
                }
            }
            return idle;
        });
    }

    private Entry entry(String name) {
        List<File> files = files(name).stream().map(Path::toFile).toList();
        long used = files.stream().mapToLong(File::lastModified).max().orElseThrow();
        return new Entry(name, files.stream().mapToLong(File::length).sum(), Instant.ofEpochMilli(used));
    }

    private List<Path> files(String name) {
        return List.of(folder.resolve(name), folder.resolve(name + ".part"), lock(name));
    }

    private Path lock(String name) {
        return folder.resolve(name + ".lock");
    }

    private Path admit(Blob blob, IOConsumer<Path> writer) throws IOException {
        Path file = folder.resolve(blob.sha256());
        return ExclusiveLock.hold(lock(blob.sha256()), () -> {
            if (find(blob).isEmpty()) {
                Path part = folder.resolve(blob.sha256() + ".part");
                writer.accept(part);
                AtomicWrite.flush(part);
                digests.remember(Files.move(part, file, StandardCopyOption.ATOMIC_MOVE), blob);
            }
            return file;
        });
    }

    private void download(Blob blob, Origin origin, Path part) throws IOException {
        try (FileChannel channel = FileChannel.open(part, CREATE, READ, WRITE)) {
            if (blob.size() >= FileDigests.LARGE_BYTES) {
                notes.accept((channel.size() == 0 ? "Downloading " : "Resuming ") + blob.name() + " ("
                        + Sizes.of(blob.size()) + ")");
            }
            // A second, whole download tells a bad leftover or an ignored Range from a store that has wrong bytes.
            for (int pass = 0; pass < 2; pass++) {
                try (PartFile file = new PartFile(channel)) {
                    if (new Download(blob, file, notes).complete(origin)) {
                        return;
                    }
                }
                channel.truncate(0);
            }
        }
        throw Failure.failed(blob.name() + " came twice with other bytes than those of its digest, " + blob.sha256()
                + ", and was not kept. The store, or a proxy before it, has a damaged copy: " + TELL);
    }

    /** One way through a blob, over as many connections as it takes. */
    private static final class Download {
        private final Blob blob;
        private final PartFile file;
        private final Consumer<String> notes;
        private long noted = System.nanoTime();

        Download(Blob blob, PartFile file, Consumer<String> notes) {
            this.blob = blob;
            this.file = file;
            this.notes = notes;
        }

        /** Returns whether the file then has the blob's bytes. */
        boolean complete(Origin origin) throws IOException {
            while (file.length() < blob.size()) {
                Retries.under(WITHOUT_PROGRESS, () -> {
                    long before = file.length();
                    Failure stop = append(origin);
                    if (file.length() == before) {
                        throw new Failure(
                                stop.kind(),
                                blob.name() + " stopped after " + before + " of " + blob.size() + " bytes. "
                                        + stop.message());
                    }
                    return file.length();
                });
            }
            return file.length() == blob.size() && file.sha256().equals(blob.sha256());
        }

        /** Takes what one connection gives, and returns what to say if no other gives more. */
        private Failure append(Origin origin) throws IOException {
            try (InputStream in = origin.from(file.length())) {
                while (file.length() <= blob.size() && file.append(in)) {
                    noteProgress();
                }
                return Failure.failed("The store's copy is cut short: " + TELL);
            } catch (UncheckedIOException e) {
                throw requireNonNull(e.getCause());
            } catch (IOException e) {
                return Failure.unavailable(
                        "The connection broke: " + e.getMessage() + ". Run the command again to resume.");
            } catch (Failure e) {
                return e.kind() == Failure.Kind.NOT_FOUND ? Failure.failed("The store does not have it: " + TELL) : e;
            }
        }

        private void noteProgress() {
            if (System.nanoTime() - noted > BETWEEN_NOTES.toNanos()) {
                noted = System.nanoTime();
                notes.accept(blob.name() + ": " + Sizes.of(file.length()) + " of " + Sizes.of(blob.size()));
            }
        }
    }
}
