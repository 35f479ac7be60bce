package dev.gfxkiln.provenance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.interfaces.EdECPrivateKey;
import java.security.spec.NamedParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** The service's private keys: one, or the old and the new during a rotation. Safe to share between threads. */
public final class SigningKeys {
    private static final String BEGIN = "-----BEGIN PRIVATE KEY-----";
    private static final String END = "-----END PRIVATE KEY-----";
    private static final int MAX_PEM_BYTES = 1 << 16;

    private final List<KeyPair> pairs;
    private final List<VerificationKey> publicKeys;

    private SigningKeys(List<KeyPair> pairs) {
        this.pairs = pairs;
        this.publicKeys = pairs.stream().map(this::endorsed).toList();
    }

    /** Writes a new key that only its owner can read. The file appears whole, and one that exists is never replaced. */
    public static void generate(Path pem) {
        try {
            byte[] key = KeyPairGenerator.getInstance("Ed25519")
                    .generateKeyPair()
                    .getPrivate()
                    .getEncoded();
            if (Files.exists(pem)) {
                throw new FileAlreadyExistsException(pem.toString());
            }
            AtomicWrite.privateText(pem, BEGIN + "\n" + Base64.getEncoder().encodeToString(key) + "\n" + END + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Reads PKCS #8 files, as {@code openssl genpkey -algorithm ed25519} writes them, oldest first. */
    public static SigningKeys load(List<Path> pems) {
        if (pems.isEmpty()) {
            throw Failure.badInput("No signing key was given. Set GFXKILN_SIGNING_KEY_FILE.");
        }
        return new SigningKeys(pems.stream().map(SigningKeys::read).toList());
    }

    public List<VerificationKey> publicKeys() {
        return publicKeys;
    }

    /** Signs with every key, so that a client which knows any one of them accepts it. The result is deterministic. */
    public Envelope sign(String statementJson) {
        byte[] message = Dsse.message(Dsse.STATEMENT, statementJson.getBytes(UTF_8));
        return envelope(
                statementJson, pairs.stream().map(pair -> sign(pair, message)).toList());
    }

    /** Signs an export's index with every key. */
    public BundleIndex.Signed sign(BundleIndex index) {
        byte[] json = Json.bytes(index);
        return new BundleIndex.Signed(
                new Envelope(
                        Dsse.INDEX,
                        Base64.getEncoder().encodeToString(json),
                        pairs.stream()
                                .map(pair -> sign(pair, Dsse.message(Dsse.INDEX, json)))
                                .toList()),
                publicKeys);
    }

    /** A statement with the signatures that {@link #sign} gave it. */
    public static Envelope envelope(String statementJson, List<Envelope.Signed> signatures) {
        return new Envelope(
                Dsse.STATEMENT, Base64.getEncoder().encodeToString(statementJson.getBytes(UTF_8)), signatures);
    }

    /** Only earlier keys endorse: a new key's word for an old one could be replayed to bring it back once it is retired. */
    private VerificationKey endorsed(KeyPair pair) {
        byte[] key = publicBytes(pair);
        return new VerificationKey(
                Sha256.of(key),
                Base64.getEncoder().encodeToString(key),
                pairs.stream()
                        .takeWhile(other -> !Arrays.equals(publicBytes(other), key))
                        .map(other -> sign(other, Dsse.message(Dsse.ENDORSEMENT, key)))
                        .toList());
    }

    private static Envelope.Signed sign(KeyPair pair, byte[] message) {
        try {
            Signature signature = Signature.getInstance("Ed25519");
            signature.initSign(pair.getPrivate());
            signature.update(message);
            return new Envelope.Signed(
                    Sha256.of(publicBytes(pair)), Base64.getEncoder().encodeToString(signature.sign()));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static byte[] publicBytes(KeyPair pair) {
        byte[] encoded = pair.getPublic().getEncoded();
        return Arrays.copyOfRange(encoded, encoded.length - TrustedKeys.KEY_BYTES, encoded.length);
    }

    private static KeyPair read(Path pem) {
        String text = Documents.text(pem, MAX_PEM_BYTES);
        int begin = text.indexOf(BEGIN);
        int end = text.indexOf(END);
        String refusal = pem + " is not an unencrypted Ed25519 private key in PEM form. Make one with"
                + " `openssl genpkey -algorithm ed25519`.";
        if (begin < 0 || end < begin) {
            throw Failure.badInput(refusal);
        }
        try {
            EdECPrivateKey key = (EdECPrivateKey) KeyFactory.getInstance("Ed25519")
                    .generatePrivate(new PKCS8EncodedKeySpec(
                            Base64.getMimeDecoder().decode(text.substring(begin + BEGIN.length(), end))));
            // The JDK derives a public key only while it generates a pair, from the 32 bytes that it draws.
            KeyPairGenerator generator = KeyPairGenerator.getInstance("Ed25519");
            generator.initialize(
                    NamedParameterSpec.ED25519, new KnownSeed(key.getBytes().orElseThrow()));
            return generator.generateKeyPair();
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new Failure(Failure.Kind.BAD_INPUT, refusal, e);
        }
    }

    private static final class KnownSeed extends SecureRandom {
        private static final long serialVersionUID = 1;
        private final byte[] seed;

        KnownSeed(byte[] seed) {
            this.seed = seed;
        }

        @Override
        public void nextBytes(byte[] bytes) {
            System.arraycopy(seed, 0, bytes, 0, bytes.length);
        }
    }
}
