package dev.gfxkiln.distribution;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.oci.Descriptor;
import dev.gfxkiln.oci.Image;
import dev.gfxkiln.oci.ImageSource;
import dev.gfxkiln.oci.OciDocument;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One model in an export: an OCI index of an image for each bundle, and of one with the signed {@link BundleIndex}. Only
 * that is believed. All else merely says where bytes are, and each of those is held to a signed digest.
 */
public final class ExportedModel {
    static final String MODEL = "dev.gfxkiln.model";
    static final String HOLDS = "dev.gfxkiln.holds";
    static final String PROOF = "dev.gfxkiln.proof";
    static final String PLAIN_TAGS = "dev.gfxkiln.tags";

    /** What {@link #HOLDS} says of the index's image. Of a bundle's it says the manifest's digest. */
    static final String INDEX = "index";

    static final String INDEX_FILE = "gfxkiln-index.json";

    private static final int MAX_RECORD_BYTES = 16 << 20;

    private final ImageSource source;
    private final OciDocument document;

    /** A fetched folder's attestations.json. */
    record Attestations(int formatVersion, List<String> keys, List<Envelope> attestations) {}

    /** A bundle as an export has it, not yet checked. */
    public record Packed(String manifest, List<Envelope> attestations, Image image) {}

    private ExportedModel(ImageSource source, OciDocument document) {
        this.source = source;
        this.document = document;
    }

    /** Refuses a tag of the model's name that is something else, so that an export never overwrites it. */
    static Optional<ExportedModel> underItsTag(ImageSource source, String name) throws IOException {
        Optional<OciDocument> found = source.tagged(ImageTags.ofModel(name));
        if (found.isPresent() && !name.equals(found.get().annotations().get(MODEL))) {
            throw Failure.conflict(
                    "The tag " + ImageTags.ofModel(name) + " of " + source.address() + " is not an export of " + name
                            + ". If it is a copy of one, make it again with `skopeo copy --all` or `oras cp`.");
        }
        return found.map(document -> new ExportedModel(source, document));
    }

    /** Under its own tag, or else under the one that a copy gave it. */
    public static ExportedModel require(ImageSource source, String name) throws IOException {
        Optional<ExportedModel> found = underItsTag(source, name);
        if (found.isPresent()) {
            return found.get();
        }
        Map<String, ExportedModel> all = all(source);
        return Optional.ofNullable(all.get(name))
                .orElseThrow(() -> Failure.noFit(
                        source.address() + " has no model named '" + name + "'." + Nearest.hint(name, all.keySet())
                                + (all.isEmpty()
                                        ? " It holds no export at all."
                                        : " It has " + String.join(", ", all.keySet()) + ".")));
    }

    /** By name. */
    public static Map<String, ExportedModel> all(ImageSource source) throws IOException {
        Map<String, ExportedModel> models = new TreeMap<>();
        for (String tag : source.tags()) {
            Optional<OciDocument> found = tag.contains(ImageTags.SEPARATOR) ? Optional.empty() : source.tagged(tag);
            String name = found.map(document -> document.annotations().get(MODEL))
                    .filter(Names::allows)
                    .orElse(null);
            if (name != null && (!models.containsKey(name) || tag.equals(ImageTags.ofModel(name)))) {
                models.put(name, new ExportedModel(source, found.orElseThrow()));
            }
        }
        return models;
    }

    public BundleIndex.Signed signedIndex() throws IOException {
        return parse(image(INDEX), INDEX_FILE, BundleIndex.Signed.class);
    }

    /** The index, if one of the keys has signed it for this model and it has not expired. */
    public static BundleIndex open(
            BundleIndex.Signed signed, TrustedKeys keys, String name, String address, Instant now) {
        BundleIndex index = keys.openIndex(signed.envelope())
                .orElseThrow(
                        () -> Failure.failed(
                                "The index of " + address + " carries no valid signature by a key from " + keys.origin()
                                        + ": it was changed, or another key signed it. Ask its exporter for their public key, and set GFXKILN_PUBLIC_KEY to it."));
        if (!index.name().equals(name)) {
            throw Failure.failed(
                    "The index that " + address + " has for " + name + " is that of " + index.name() + ".");
        }
        requireCurrent(index, address, now);
        return index;
    }

    public static void requireCurrent(BundleIndex index, String address, Instant now) {
        if (index.expires() != null && now.isAfter(index.expires())) {
            throw Failure.failed("The index of " + index.name() + " in " + address + " expired at "
                    + index.expires().truncatedTo(ChronoUnit.SECONDS)
                    + ", so it may not know of a revocation. Have it exported again, or check this machine's clock.");
        }
    }

    public Packed bundle(String manifestSha256) throws IOException {
        Image image = image(manifestSha256);
        byte[] manifest = image.read(Manifest.FILE, MAX_RECORD_BYTES);
        if (!Sha256.of(manifest).equals(manifestSha256)) {
            throw Failure.failed("A manifest.json in " + source.address()
                    + " is not the one that its index names. Copy or export it again.");
        }
        return new Packed(
                new String(manifest, UTF_8),
                parse(image, Manifest.ATTESTATIONS_FILE, Attestations.class).attestations(),
                image);
    }

    Optional<Descriptor> holding(String what) {
        return document.manifests().stream()
                .filter(image -> what.equals(image.annotations().get(HOLDS)))
                .findFirst();
    }

    /** Each plain tag that has been written, with the digest of its image, or with nothing where that is in doubt. */
    Map<String, String> plainTags() throws IOException {
        return Json.MAPPER
                .readerForMapOf(String.class)
                .readValue(document.annotations().getOrDefault(PLAIN_TAGS, "{}"));
    }

    private Image image(String what) throws IOException {
        return new Image(
                source,
                holding(what)
                        .orElseThrow(() -> Failure.failed(source.address() + " lacks an image of "
                                + document.annotations().get(MODEL)
                                + ". Copy all of them, as with `skopeo copy --all`.")));
    }

    private <T> T parse(Image image, String file, Class<T> type) throws IOException {
        try {
            return Json.MAPPER.readValue(image.read(file, MAX_RECORD_BYTES), type);
        } catch (JsonProcessingException e) {
            throw new Failure(
                    Failure.Kind.FAILED, file + " in " + source.address() + " is damaged. Copy or export it again.", e);
        }
    }
}
