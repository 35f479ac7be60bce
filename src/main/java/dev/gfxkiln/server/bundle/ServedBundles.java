package dev.gfxkiln.server.bundle;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.Optional;

/**
 * The record of every bundle that could ever be fetched. Somebody may have its bytes or a lock file that names them, so
 * the record outlasts a rejection, a revocation and retention. Use it under the model's lock.
 */
@Singleton
public class ServedBundles {
    private final Sql sql;

    ServedBundles(Sql sql) {
        this.sql = sql;
    }

    /** @param manifest the very text, since lock files pin its digest */
    public record Served(String recipeSha256, String manifest) {}

    /** What has been served under this bundle's name, version, variant, chip and toolchain. */
    public Optional<Served> inSlotOf(BundleEntity bundle) {
        return sql.first(
                Served.class,
                "SELECT recipe_sha256, manifest FROM served_bundle WHERE name = ? AND version = ? AND variant = ? AND"
                        + " chip = ? AND toolchain = ?",
                bundle.name,
                bundle.version,
                bundle.variant,
                bundle.chip,
                bundle.toolchain);
    }

    /** Whether this very file has been served in the bundle's slot. */
    public boolean hasServed(BundleEntity bundle, Blob file) {
        return inSlotOf(bundle)
                .filter(served -> served.manifest().contains(file.sha256()))
                .isPresent();
    }

    /** The digest of the sources and weights that the version has been served with. */
    Optional<String> contentOf(String name, String version) {
        return sql.first(
                String.class,
                "SELECT content_sha256 FROM served_bundle WHERE name = ? AND version = ? LIMIT 1",
                name,
                version);
    }

    /** Call it in the transaction that gives the bundle its manifest. */
    public void add(BundleEntity bundle) {
        sql.update(
                """
                INSERT INTO served_bundle
                SELECT name, version, ?, ?, ?, content_sha256, ?, ? FROM model_version WHERE name = ? AND version = ?
                ON CONFLICT DO NOTHING\
                """,
                bundle.variant,
                bundle.chip,
                bundle.toolchain,
                bundle.recipeSha256,
                bundle.manifest,
                bundle.name,
                bundle.version);
    }
}
