package dev.gfxkiln.blob;

import java.io.IOException;
import java.nio.file.Path;

/** Where a job's outputs go. */
@FunctionalInterface
public interface BlobSink {
    /** Stores the file's bytes under its own name. The file may be deleted afterwards. */
    Blob put(Path file) throws IOException;
}
