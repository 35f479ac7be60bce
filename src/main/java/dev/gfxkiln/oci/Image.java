package dev.gfxkiln.oci;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Splitter;
import com.google.common.io.ByteStreams;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;

/**
 * An ordinary image whose files can be read one by one, from any offset, with no tar reader. Its manifest says in which
 * layer each begins, and where. That is by the layer's position, so it still holds once a tool has compressed the layers.
 */
public final class Image {
    static final String FILES = "dev.gfxkiln.files";

    /** The {@link TarLayer#key} of each layer, with commas between them. */
    static final String LAYER_KEYS = "dev.gfxkiln.layers";

    private final ImageSource source;
    private final OciDocument manifest;
    private final Map<String, Place> places;

    record Place(int layer, long offset, long size) {}

    public Image(ImageSource source, Descriptor descriptor) throws IOException {
        this.source = source;
        manifest = source.document(descriptor);
        try {
            places = Json.MAPPER
                    .readerForMapOf(Place.class)
                    .readValue(manifest.annotations().getOrDefault(FILES, "{}"));
        } catch (JsonProcessingException e) {
            throw new Failure(Failure.Kind.FAILED, source.damaged(descriptor).message(), e);
        }
    }

    /** The caller checks the file's digest. A small layer's own is checked here. */
    public InputStream open(String file, long from) throws IOException {
        Place place = places.get(file);
        if (place == null
                || place.layer() < 0
                || place.layer() >= manifest.layers().size()
                || place.offset() < 0
                || place.size() < from) {
            throw Failure.failed("An image in " + source.address() + " lacks " + file + ". Export it again.");
        }
        Descriptor layer = manifest.layers().get(place.layer());
        boolean compressed = layer.mediaType().endsWith("gzip");
        if (!compressed && !layer.mediaType().equals(Descriptor.LAYER)) {
            throw Failure.failed(source.address() + " has a layer of the type " + layer.mediaType()
                    + ". Copy the export as it is, or with gzip.");
        }
        boolean small = layer.size() <= Descriptor.MAX_DOCUMENT_BYTES;
        long start = compressed || small ? 0 : place.offset() + from;
        InputStream stored = source.open(layer, start);
        try {
            InputStream in = stored;
            if (small) {
                try (stored) {
                    in = new ByteArrayInputStream(source.checked(layer, stored));
                }
            }
            in = compressed ? new GZIPInputStream(in, 1 << 16) : in;
            in.skipNBytes(place.offset() + from - start);
            return ByteStreams.limit(in, place.size() - from);
        } catch (IOException e) {
            stored.close();
            throw e;
        }
    }

    /** A file that fits the heap. */
    public byte[] read(String file, int limit) throws IOException {
        try (InputStream in = open(file, 0)) {
            return in.readNBytes(limit);
        }
    }

    /** By their keys, those that are still as they were written. */
    Map<String, Descriptor> layers() {
        List<String> keys = Splitter.on(',').splitToList(manifest.annotations().getOrDefault(LAYER_KEYS, ""));
        return IntStream.range(0, Math.min(keys.size(), manifest.layers().size()))
                .filter(i -> manifest.layers().get(i).mediaType().equals(Descriptor.LAYER))
                .boxed()
                .collect(Collectors.toMap(keys::get, manifest.layers()::get, (one, other) -> one));
    }
}
