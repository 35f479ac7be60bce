package dev.gfxkiln.distribution;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.blob.Blob;
import java.io.IOException;
import java.io.InputStream;

/** The service that an export is taken from: over HTTP for the command line, and from within for a mirror. */
public interface BundleOrigin {
    IndexRequest.Answer index(IndexRequest request);

    /** With its attestations, which it lacks once it is no longer served. */
    Bundle bundle(long id);

    String manifest(String sha256) throws IOException;

    InputStream open(Blob file) throws IOException;
}
