package dev.gfxkiln.server.artifact;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Bundle;
import dev.gfxkiln.api.Envelope;
import dev.gfxkiln.api.VerificationKey;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jspecify.annotations.Nullable;

/** Signs what is said of bundles, with every key that the operator has set, and keeps the signatures until either changes. */
@Singleton
@io.quarkus.runtime.Startup
public class Signer {
    private static final String READ = """
        SELECT id, name, version, variant, chip, toolchain, state, level, manifest_sha256, reason, build_id, created,
            replaced, proved_on, provenance, proof, covers, signatures
        FROM bundle LEFT JOIN bundle_signature ON bundle_id = id WHERE id = ?\
        """;

    private final Sql sql;
    private final SigningKeys keys;
    private final String keyIds;

    Signer(Sql sql, @ConfigProperty(name = "gfxkiln.signing-key-file") Optional<List<Path>> files) {
        this.sql = sql;
        keys = SigningKeys.load(files.orElse(List.of()));
        keyIds = keys.publicKeys().stream().map(VerificationKey::keyid).collect(joining());
    }

    /**
     * A bundle as of one moment. It has attestations only if it is served.
     *
     * @param provedOn the operating systems on which it passed validation
     */
    record Signed(Bundle bundle, @Nullable String provedOn) {}

    private record Stored(
            BundleEntity bundle,
            @Nullable String covers,
            @Nullable String signatures) {}

    List<VerificationKey> publicKeys() {
        return keys.publicKeys();
    }

    Signed read(long id) {
        Stored stored = sql.first(READ, Signer::stored, id).orElseThrow(() -> BundleEntity.missing(id));
        BundleEntity bundle = stored.bundle();
        return new Signed(
                bundle.view(bundle.state.servable() && !bundle.replaced ? attest(stored) : List.of()), bundle.provedOn);
    }

    private List<Envelope> attest(Stored stored) {
        List<String> statements =
                List.of(requireNonNull(stored.bundle().provenance), requireNonNull(stored.bundle().proof));
        String covers = Sha256.of(keyIds + String.join("\n", statements));
        if (covers.equals(stored.covers())) {
            Envelope.Signed[][] signatures = Json.read(requireNonNull(stored.signatures()), Envelope.Signed[][].class);
            return IntStream.range(0, statements.size())
                    .mapToObj(i -> SigningKeys.envelope(statements.get(i), List.of(signatures[i])))
                    .toList();
        }
        List<Envelope> envelopes = statements.stream().map(keys::sign).toList();
        sql.update(
                """
                INSERT INTO bundle_signature SELECT id, ?, ? FROM bundle WHERE id = ? FOR KEY SHARE
                ON CONFLICT (bundle_id) DO UPDATE SET covers = excluded.covers, signatures = excluded.signatures\
                """,
                covers,
                Json.write(envelopes.stream().map(Envelope::signatures).toList()),
                stored.bundle().id);
        return envelopes;
    }

    private static Stored stored(ResultSet row) throws SQLException {
        return new Stored(BundleEntity.read(row), row.getString("covers"), row.getString("signatures"));
    }
}
