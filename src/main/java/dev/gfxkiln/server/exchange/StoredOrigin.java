package dev.gfxkiln.server.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.distribution.BundleOrigin;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Signer;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.storage.Blobs;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;

/** This service's bundles, read from its database and its store. Each read is a transaction of its own. */
@Singleton
class StoredOrigin implements BundleOrigin {
    private final Sql sql;
    private final Indexes indexes;
    private final Signer signer;
    private final Blobs blobs;

    StoredOrigin(Sql sql, Indexes indexes, Signer signer, Blobs blobs) {
        this.sql = sql;
        this.indexes = indexes;
        this.signer = signer;
        this.blobs = blobs;
    }

    @Override
    public IndexRequest.Answer index(IndexRequest request) {
        return indexes.issue(request);
    }

    @Override
    public Bundle bundle(long id) {
        return sql.transaction(() -> {
            BundleEntity bundle = BundleEntity.require(id);
            return bundle.view().with(signer.attest(bundle));
        });
    }

    @Override
    public String manifest(String sha256) throws IOException {
        try (InputStream in = blobs.open(sha256, 0)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @Override
    public InputStream open(Blob file) {
        return blobs.open(file.sha256(), 0);
    }
}
