package dev.gfxkiln.oci;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import java.util.Map;

/** How an OCI document names a blob or another document. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record Descriptor(
        String mediaType,
        String digest,
        @JsonInclude long size,
        Map<String, String> platform,
        Map<String, String> annotations) {
    public static final String INDEX = "application/vnd.oci.image.index.v1+json";
    public static final String MANIFEST = "application/vnd.oci.image.manifest.v1+json";
    public static final String CONFIG = "application/vnd.oci.image.config.v1+json";
    public static final String LAYER = "application/vnd.oci.image.layer.v1.tar";

    /** Registries take no larger manifest. */
    static final int MAX_DOCUMENT_BYTES = 4 << 20;

    private static final String ALGORITHM = "sha256:";

    public static Descriptor of(String mediaType, String sha256, long size) {
        return new Descriptor(mediaType, ALGORITHM + sha256, size, Map.of(), Map.of());
    }

    public static Descriptor of(String mediaType, byte[] content) {
        return of(mediaType, Sha256.of(content), content.length);
    }

    /** It becomes a part of paths and URLs, so it is checked here. */
    public String sha256() {
        if (!digest.startsWith(ALGORITHM) || !Sha256.isDigest(digest.substring(ALGORITHM.length()))) {
            throw Failure.failed(
                    "The export names a blob '" + Texts.start(digest, 80) + "', which is no SHA-256 digest.");
        }
        return digest.substring(ALGORITHM.length());
    }

    public Descriptor with(Map<String, String> otherPlatform, Map<String, String> otherAnnotations) {
        return new Descriptor(mediaType, digest, size, otherPlatform, otherAnnotations);
    }
}
