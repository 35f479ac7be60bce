package dev.gfxkiln.server.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Envelope;
import dev.gfxkiln.api.VerificationKey;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.provenance.SigningKeys;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/** Signs what is said of bundles, with every key that the operator has set. */
@Singleton
@io.quarkus.runtime.Startup
public class Signer {
    private static final int REMEMBERED = 4096;

    /** By the statement's digest. Signing is most of the work of a resolve, and always gives the same bytes. */
    private final Map<String, List<Envelope.Signed>> signatures = new ConcurrentHashMap<>();

    private final SigningKeys keys;

    Signer(@ConfigProperty(name = "gfxkiln.signing-key-file") Optional<List<Path>> files) {
        keys = SigningKeys.load(files.orElse(List.of()));
    }

    List<VerificationKey> publicKeys() {
        return keys.publicKeys();
    }

    /** None for a bundle that is not served. */
    public List<Envelope> attest(BundleEntity bundle) {
        return bundle.state.servable() && !bundle.replaced
                ? List.of(sign(requireNonNull(bundle.provenance)), sign(requireNonNull(bundle.proof)))
                : List.of();
    }

    private Envelope sign(String statement) {
        if (signatures.size() > REMEMBERED) {
            signatures.clear();
        }
        return new Envelope(
                "application/vnd.in-toto+json",
                Base64.getEncoder().encodeToString(statement.getBytes(UTF_8)),
                signatures.computeIfAbsent(
                        Sha256.of(statement), digest -> keys.sign(statement).signatures()));
    }
}
