package dev.gfxkiln.oci;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.blob.FileDigests;
import dev.gfxkiln.blob.Sizes;
import dev.gfxkiln.document.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Writes {@link Image}s, and sends only the blobs that the store lacks. */
public final class ImageWriter {
    private final ImageStore store;
    private final Consumer<String> notes;
    private final Map<String, Descriptor> knownLayers = new HashMap<>();
    private final Set<String> present = new HashSet<>();
    private long sentBytes;

    public ImageWriter(ImageStore store, Consumer<String> notes) {
        this.store = store;
        this.notes = notes;
    }

    /** Learns an image's layers, so that equal ones need not be read to find their digests. */
    public void learn(Image image) {
        knownLayers.putAll(image.layers());
    }

    public long sentBytes() {
        return sentBytes;
    }

    /** @param architecture as OCI spells it, such as amd64 */
    public Descriptor write(
            List<TarLayer> layers, TarLayer.Opener opener, String architecture, Map<String, String> labels)
            throws IOException {
        List<Descriptor> stored = new ArrayList<>();
        Map<String, Image.Place> places = new TreeMap<>();
        for (TarLayer layer : layers) {
            Map<String, Long> offsets = layer.offsets();
            layer.files()
                    .forEach(file -> places.put(
                            file.name(),
                            new Image.Place(stored.size(), requireNonNull(offsets.get(file.name())), file.size())));
            stored.add(write(layer, opener));
        }
        byte[] json = Json.bytes(Map.of(
                "architecture",
                architecture,
                "os",
                "linux",
                "config",
                Map.of("Labels", labels),
                "rootfs",
                Map.of(
                        "type",
                        "layers",
                        "diff_ids",
                        stored.stream().map(Descriptor::digest).toList())));
        Descriptor config = Descriptor.of(Descriptor.CONFIG, json);
        send(config, out -> out.write(json));
        return store.put(
                OciDocument.image(
                        config,
                        stored,
                        Map.of(
                                Image.FILES,
                                Json.write(places),
                                Image.LAYER_KEYS,
                                layers.stream().map(TarLayer::key).collect(joining(",")))),
                List.of());
    }

    private Descriptor write(TarLayer layer, TarLayer.Opener opener) throws IOException {
        Descriptor known = knownLayers.get(layer.key());
        if (known != null && has(known)) {
            return known;
        }
        Descriptor described = layer.describe(opener);
        knownLayers.put(layer.key(), described);
        send(described, out -> {
            if (described.size() >= FileDigests.LARGE_BYTES) {
                notes.accept("Sending " + layer.files().get(0).name() + " (" + Sizes.of(described.size()) + ")");
            }
            layer.writeTo(out, opener);
        });
        return described;
    }

    private void send(Descriptor blob, ImageStore.Content content) throws IOException {
        if (!has(blob)) {
            store.put(blob, content);
            present.add(blob.digest());
            sentBytes += blob.size();
        }
    }

    private boolean has(Descriptor blob) throws IOException {
        if (!present.contains(blob.digest()) && store.has(blob)) {
            present.add(blob.digest());
        }
        return present.contains(blob.digest());
    }
}
