package dev.gfxkiln.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** Writes a file so that a reader sees the old bytes or the new, never a part. */
public final class AtomicFile {
    private AtomicFile() {}

    public static void write(Path file, String text) throws IOException {
        Path draft = draftOf(file);
        try {
            Files.writeString(draft, text);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** An unused name in the file's own folder, which is created. */
    public static Path draftOf(Path file) throws IOException {
        Path draft = file.toAbsolutePath()
                .resolveSibling(".gfxkiln-"
                        + Long.toHexString(ThreadLocalRandom.current().nextLong()));
        Files.createDirectories(Objects.requireNonNull(draft.getParent()));
        return draft;
    }
}
