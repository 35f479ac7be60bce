package dev.gfxkiln.provenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * The public keys whose statements a client believes.
 *
 * @param keys each in base64 of its 32 bytes
 * @param origin where they were pinned, for messages
 */
public record TrustedKeys(List<String> keys, String origin) {
    static final int KEY_BYTES = 32;
    private static final String X509_PREFIX = "302a300506032b6570032100";

    public TrustedKeys {
        keys = keys.stream().distinct().toList();
        if (keys.isEmpty()) {
            throw Failure.badInput(origin + " names no public key.");
        }
        for (String key : keys) {
            if (decode(key).length != KEY_BYTES) {
                throw Failure.badInput(origin + " holds something that is not a public key. A key is 44 characters of"
                        + " base64, as publicKey at the service's /api/v1/keys.");
            }
        }
    }

    /** Takes a service's keys on its own word. */
    public static TrustedKeys offered(List<VerificationKey> keys, String origin) {
        return new TrustedKeys(keys.stream().map(VerificationKey::publicKey).toList(), origin);
    }

    /** The statement inside the envelope, if one of these keys signed it. A signature's key id is only a hint. */
    public String open(Envelope envelope) {
        byte[] payload = decode(envelope.payload());
        if (!envelope.payloadType().equals(Dsse.STATEMENT)
                || !signed(Dsse.message(Dsse.STATEMENT, payload), envelope.signatures())) {
            throw Failure.failed(
                    "The bundle's statements carry no valid signature by a key from " + origin + ": they were changed,"
                            + " or another key signed them. Ask the service's operator for its public key, and set"
                            + " GFXKILN_PUBLIC_KEY to it.");
        }
        return new String(payload, UTF_8);
    }

    /** The index inside the envelope; empty unless one of these keys signed it. */
    public Optional<BundleIndex> openIndex(Envelope envelope) {
        byte[] payload = decode(envelope.payload());
        if (!envelope.payloadType().equals(Dsse.INDEX)
                || !signed(Dsse.message(Dsse.INDEX, payload), envelope.signatures())) {
            return Optional.empty();
        }
        String json = new String(payload, UTF_8);
        if (Json.read(json, JsonNode.class).path("formatVersion").asInt() > BundleIndex.FORMAT_VERSION) {
            throw Failure.badInput("The export's index has a newer format than this gfxkiln reads. Upgrade gfxkiln.");
        }
        return Optional.of(Json.read(json, BundleIndex.class));
    }

    /**
     * The keys to trust now that the service offers these: those that are trusted already or endorsed by one that is.
     * With no such key, nothing changes.
     */
    public TrustedKeys rotatedTo(List<VerificationKey> offered) {
        List<String> next = offered.stream()
                .filter(key -> keys.contains(key.publicKey())
                        || signed(Dsse.message(Dsse.ENDORSEMENT, decode(key.publicKey())), key.endorsements()))
                .map(VerificationKey::publicKey)
                .toList();
        return next.isEmpty() ? this : new TrustedKeys(next, origin);
    }

    private boolean signed(byte[] message, List<Envelope.Signed> signatures) {
        return signatures.stream()
                .anyMatch(signed -> keys.stream().anyMatch(key -> verifies(key, message, signed.sig())));
    }

    private static boolean verifies(String key, byte[] message, String signature) {
        try {
            byte[] encoded =
                    HexFormat.of().parseHex(X509_PREFIX + HexFormat.of().formatHex(decode(key)));
            Signature verifier = Signature.getInstance("Ed25519");
            verifier.initVerify(KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(encoded)));
            verifier.update(message);
            return verifier.verify(decode(signature));
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    /** What is not base64 decodes to nothing, which is no key and no signature. */
    private static byte[] decode(String base64) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            return new byte[0];
        }
    }
}
