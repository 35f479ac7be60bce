package dev.gfxkiln.oci;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the OCI image layout: index.json names the tags, and all else is under blobs/sha256. */
abstract class ImageLayout implements ImageSource {
    static final String INDEX_FILE = "index.json";
    static final String TAG = "org.opencontainers.image.ref.name";

    /** Empty when there is no such file. */
    abstract Optional<InputStream> openIndex() throws IOException;

    @Override
    public List<String> tags() throws IOException {
        return entries().stream()
                .flatMap(entry -> Stream.ofNullable(entry.annotations().get(TAG)))
                .toList();
    }

    @Override
    public Optional<OciDocument> tagged(String tag) throws IOException {
        Optional<Descriptor> found = entries().stream()
                .filter(entry -> tag.equals(entry.annotations().get(TAG)))
                .findFirst();
        return found.isEmpty() ? Optional.empty() : Optional.of(document(found.get()));
    }

    @Override
    public InputStream openDocument(Descriptor document) throws IOException {
        return open(document, 0);
    }

    List<Descriptor> entries() throws IOException {
        Optional<InputStream> index = openIndex();
        if (index.isEmpty()) {
            return List.of();
        }
        try (InputStream in = index.get()) {
            return OciDocument.parse(in.readNBytes(4 * Descriptor.MAX_DOCUMENT_BYTES), address() + "/" + INDEX_FILE)
                    .manifests();
        }
    }

    static String path(Descriptor blob) {
        return "blobs/sha256/" + blob.sha256();
    }
}
