package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.files.ExclusiveLock;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An image layout in a folder. */
final class LayoutFolder extends ImageLayout implements ImageStore {
    private static final String MARKER_FILE = "oci-layout";

    private final Path folder;

    LayoutFolder(Path folder) {
        this.folder = folder.toAbsolutePath().normalize();
    }

    @Override
    public String address() {
        return folder.toString();
    }

    @Override
    Optional<InputStream> openIndex() throws IOException {
        if (!Files.isDirectory(folder)) {
            // As a registry that is down: a disk may not be mounted yet.
            throw Failure.unavailable(
                    folder + " is not a folder here. Name one that `gfxkiln export` wrote, or a URL.");
        }
        return Files.exists(folder.resolve(INDEX_FILE))
                ? Optional.of(Files.newInputStream(folder.resolve(INDEX_FILE)))
                : Optional.empty();
    }

    @Override
    public InputStream open(Descriptor blob, long offset) throws IOException {
        Path file = folder.resolve(path(blob));
        if (!Files.isRegularFile(file)) {
            throw Failure.failed(file + " is missing. Copy or export it again.");
        }
        if (Files.size(file) != blob.size()) {
            throw damaged(blob);
        }
        return Channels.newInputStream(FileChannel.open(file).position(offset));
    }

    /** It reads the blob, so that exporting again mends a damaged folder. */
    @Override
    public boolean has(Descriptor blob) throws IOException {
        Path file = folder.resolve(path(blob));
        return Files.isRegularFile(file)
                && Files.size(file) == blob.size()
                && Sha256.of(file).equals(blob.sha256());
    }

    @Override
    public void put(Descriptor blob, Content content) throws IOException {
        write(path(blob), content);
    }

    @Override
    public Descriptor put(OciDocument document, List<String> tags) throws IOException {
        byte[] json = Json.bytes(document);
        Descriptor stored = Descriptor.of(requireNonNull(document.mediaType()), json);
        if (!has(stored)) {
            put(stored, out -> out.write(json));
        }
        if (!tags.isEmpty()) {
            List<Descriptor> entries = new ArrayList<>(entries());
            entries.removeIf(entry -> tags.contains(entry.annotations().getOrDefault(TAG, "")));
            tags.forEach(tag -> entries.add(stored.with(Map.of(), Map.of(TAG, tag))));
            write(INDEX_FILE, out -> out.write(Json.bytes(OciDocument.index(entries, Map.of()))));
        }
        return stored;
    }

    @Override
    public <T> T exclusively(ExclusiveLock.Work<T> work) throws IOException {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw Failure.badInput(folder + " is a file. Name a folder.");
        }
        if (Files.exists(folder.resolve(INDEX_FILE)) && !Files.exists(folder.resolve(MARKER_FILE))) {
            throw Failure.badInput(
                    folder.resolve(INDEX_FILE) + " is in the way, and is not from an export. Name another folder.");
        }
        return ExclusiveLock.hold(folder.resolve(".gfxkiln.lock"), () -> {
            write(MARKER_FILE, out -> out.write("{\"imageLayoutVersion\":\"1.0.0\"}".getBytes(UTF_8)));
            return work.run();
        });
    }

    /** Flushed, since such a folder is often a disk that is pulled out next. */
    private void write(String name, Content content) throws IOException {
        AtomicWrite.file(folder.resolve(name), draft -> {
            try (OutputStream out = Files.newOutputStream(draft)) {
                content.writeTo(out);
            }
            AtomicWrite.flush(draft);
        });
    }
}
