package dev.gfxkiln.oci;

import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A place that holds OCI images: a registry's repository, or an image layout in a folder or on a web server. What cannot
 * be reached is a {@link Failure} of the kind {@code UNAVAILABLE}, and a blob that is not there one of {@code NOT_FOUND}.
 */
public interface ImageSource {
    /** Its address, always spelled in the same way. */
    String address();

    List<String> tags() throws IOException;

    Optional<OciDocument> tagged(String tag) throws IOException;

    /** The bytes of a manifest or an index, not yet checked. */
    InputStream openDocument(Descriptor document) throws IOException;

    /** A blob's bytes from an offset on. It refuses a blob that has another size than its descriptor. */
    InputStream open(Descriptor blob, long offset) throws IOException;

    default OciDocument document(Descriptor document) throws IOException {
        try (InputStream in = openDocument(document)) {
            return OciDocument.parse(checked(document, in), document.digest() + " in " + address());
        }
    }

    /** All of a small blob, which must have its digest. */
    default byte[] checked(Descriptor blob, InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(Descriptor.MAX_DOCUMENT_BYTES + 1);
        if (!Sha256.of(bytes).equals(blob.sha256())) {
            throw damaged(blob);
        }
        return bytes;
    }

    default Failure damaged(Descriptor blob) {
        return Failure.failed("The blob " + blob.digest() + " in " + address()
                + " has been changed or cut short. Copy or export it again.");
    }

    /** @param directory what a relative path is taken from */
    static ImageSource at(String typed, Path directory, Map<String, String> environment) {
        String address = typed.strip();
        return address.matches("(?i)https?://.*")
                ? new StaticSite(address, new DockerLogins(environment))
                : ImageStore.at(address, directory, environment);
    }
}
