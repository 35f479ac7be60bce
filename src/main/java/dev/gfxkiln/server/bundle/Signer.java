package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.settings.ServerSettings;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.IntStream;
import org.jdbi.v3.core.mapper.PropagateNull;
import org.jspecify.annotations.Nullable;

/** Signs what is said of bundles, with every key that the operator has set, and keeps the signatures until either changes. */
@Singleton
@io.quarkus.runtime.Startup
public class Signer {
    private final Sql sql;
    private final SigningKeys keys;
    private final String keyIds;

    Signer(Sql sql, ServerSettings settings) {
        this.sql = sql;
        keys = SigningKeys.load(settings.signingKeyFile().orElse(List.of()));
        keyIds = keys.publicKeys().stream().map(VerificationKey::keyid).collect(joining());
    }

    /**
     * What is said of a bundle, and the signatures that were last made for it, if any.
     *
     * @param covers the digest of the keys and statements that {@code signatures} were made from
     */
    @PropagateNull("provenance")
    public record Statements(
            String provenance,
            String proof,
            @Nullable String covers,
            @Nullable List<List<Envelope.Signed>> signatures) {}

    public BundleIndex.Signed sign(BundleIndex index) {
        return keys.sign(index);
    }

    public List<VerificationKey> publicKeys() {
        return keys.publicKeys();
    }

    /** Empty unless the bundle is served. */
    public List<Envelope> attest(BundleEntity bundle) {
        if (!bundle.state.servable() || bundle.replaced) {
            return List.of();
        }
        String provenance = requireNonNull(bundle.provenance);
        String proof = requireNonNull(bundle.proof);
        record Kept(String covers, List<List<Envelope.Signed>> signatures) {}
        return attest(
                bundle.id,
                sql.first(Kept.class, "SELECT * FROM bundle_signature WHERE bundle_id = ?", bundle.id)
                        .map(kept -> new Statements(provenance, proof, kept.covers(), kept.signatures()))
                        .orElse(new Statements(provenance, proof, null, null)));
    }

    List<Envelope> attest(long bundleId, Statements stored) {
        List<String> statements = List.of(stored.provenance(), stored.proof());
        String covers = Sha256.of(keyIds + String.join("\n", statements));
        if (covers.equals(stored.covers())) {
            List<List<Envelope.Signed>> signatures = requireNonNull(stored.signatures());
            return IntStream.range(0, statements.size())
                    .mapToObj(i -> SigningKeys.envelope(statements.get(i), signatures.get(i)))
                    .toList();
        }
        List<Envelope> envelopes = statements.stream().map(keys::sign).toList();
        sql.update(
                """
                INSERT INTO bundle_signature SELECT id, ?, ? FROM bundle WHERE id = ? FOR KEY SHARE
                ON CONFLICT (bundle_id) DO UPDATE SET covers = excluded.covers, signatures = excluded.signatures\
                """,
                covers,
                Sql.json(envelopes.stream().map(Envelope::signatures).toList()),
                bundleId);
        return envelopes;
    }
}
