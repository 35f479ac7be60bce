package dev.gfxkiln.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.distribution.BundleOrigin;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;

/** A service's bundles, read over HTTP and through the client's cache. */
public record ServiceOrigin(ApiClient api, BlobCache cache) implements BundleOrigin {
    @Override
    public IndexRequest.Answer index(IndexRequest request) {
        return api.post("/indexes", request, IndexRequest.Answer.class);
    }

    @Override
    public Bundle bundle(long id) {
        return api.get("/bundles/" + id, Bundle.class);
    }

    @Override
    public String manifest(String sha256) throws IOException {
        try (InputStream in = api.download(sha256, 0)) {
            return new String(in.readNBytes(FetchedBundle.MAX_MANIFEST_BYTES), UTF_8);
        }
    }

    @Override
    public InputStream open(Blob file) throws IOException {
        return Files.newInputStream(cache.get(file, offset -> api.download(file.sha256(), offset)));
    }
}
