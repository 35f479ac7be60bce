package dev.gfxkiln.blob;

import java.io.IOException;
import java.nio.file.Path;

/** Where a blob's bytes come from: a worker's cache, the object store, or a fetched bundle's folder. */
@FunctionalInterface
public interface BlobSource {
    /** A local file with exactly these bytes. Its name is arbitrary, and the caller must not change it. */
    Path get(Blob blob) throws IOException;
}
