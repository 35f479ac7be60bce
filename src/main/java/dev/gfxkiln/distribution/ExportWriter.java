package dev.gfxkiln.distribution;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimap;
import com.google.common.collect.Sets;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.oci.Descriptor;
import dev.gfxkiln.oci.Image;
import dev.gfxkiln.oci.ImageStore;
import dev.gfxkiln.oci.ImageWriter;
import dev.gfxkiln.oci.OciDocument;
import dev.gfxkiln.oci.TarLayer;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Adds a version to an export, and brings all that the export has of the model up to date. The model's tag is written
 * after all that it names, so a reader sees the old export or the new one.
 */
public final class ExportWriter {
    /** An index of chips must not give a tool that knows nothing of GPUs its first. */
    private static final Map<String, String> NO_PLATFORM = Map.of("architecture", "unknown", "os", "unknown");

    private static final String USUAL_ARCHITECTURE = "amd64";
    private static final long OWN_LAYER_BYTES = 1 << 20;
    private static final int MAX_TRIES = 5;

    private final BundleOrigin origin;
    private final ImageStore store;
    private final ImageWriter images;

    /** @param sentBytes of the blobs that the destination lacked */
    public record Result(BundleIndex index, IndexRequest.Answer answer, long sentBytes) {}

    public ExportWriter(BundleOrigin origin, ImageStore store, Consumer<String> notes) {
        this.origin = origin;
        this.store = store;
        this.images = new ImageWriter(store, notes);
    }

    /** @param replace drop what the destination has of the model, whoever signed it */
    public Result write(IndexRequest request, boolean replace) throws IOException, InterruptedException {
        return store.exclusively(() -> {
            for (int tries = 0; tries < MAX_TRIES; tries++) {
                Optional<Result> result = attempt(request, replace);
                if (result.isPresent()) {
                    return result.get();
                }
            }
            throw Failure.unavailable(request.name() + " keeps changing, in the service or in " + store.address()
                    + ", while it is exported. Try again.");
        });
    }

    /** Empty if a bundle or the destination has changed meanwhile. The next try finds its blobs there. */
    private Optional<Result> attempt(IndexRequest request, boolean replace) throws IOException {
        Optional<ExportedModel> before = ExportedModel.underItsTag(store, request.name());
        IndexRequest.Answer answer = origin.index(request.after(
                before.isEmpty() || replace ? null : before.get().signedIndex().envelope()));
        TrustedKeys keys = TrustedKeys.offered(answer.index().keys(), "the service");
        BundleIndex index = keys.openIndex(answer.index().envelope()).orElseThrow();
        Optional<ExportedModel> kept = before.filter(unused -> !replace);

        Map<String, Descriptor> held = new LinkedHashMap<>();
        List<BundleIndex.Entry> served = index.bundles().stream()
                .filter(bundle -> bundle.state().servable())
                .toList();
        if (kept.isPresent()) {
            learnLayers(kept.get(), served);
        }
        for (BundleIndex.Entry entry : served) {
            Long id = answer.bundleIds().get(entry.manifestSha256());
            Optional<Descriptor> earlier = kept.flatMap(model -> model.holding(entry.manifestSha256()));
            boolean current = !entry.version().equals(answer.version())
                    && earlier.filter(image -> proof(entry, keys)
                                    .equals(image.annotations().get(ExportedModel.PROOF)))
                            .isPresent();
            Optional<Descriptor> image = id == null || current ? earlier : write(origin.bundle(id), entry, keys);
            if (id != null && image.isEmpty()) {
                return Optional.empty();
            }
            image.ifPresent(written -> held.put(entry.manifestSha256(), written));
        }
        Descriptor indexImage = small(ExportedModel.INDEX_FILE, Json.bytes(answer.index()))
                .with(NO_PLATFORM, Map.of(ExportedModel.HOLDS, ExportedModel.INDEX));

        if (!indexOf(ExportedModel.underItsTag(store, request.name())).equals(indexOf(before))) {
            return Optional.empty();
        }
        publish(
                index,
                Stream.concat(Stream.of(indexImage), held.values().stream()).toList(),
                held,
                before.isEmpty() ? Map.of() : before.get().plainTags());
        return Optional.of(new Result(index, answer, images.sentBytes()));
    }

    private static Optional<Descriptor> indexOf(Optional<ExportedModel> model) {
        return model.flatMap(found -> found.holding(ExportedModel.INDEX));
    }

    /** From the two latest versions, which have whatever weights a new one shares. */
    private void learnLayers(ExportedModel model, List<BundleIndex.Entry> served) throws IOException {
        List<String> versions = served.stream()
                .map(BundleIndex.Entry::version)
                .distinct()
                .limit(2)
                .toList();
        for (BundleIndex.Entry entry : served) {
            Optional<Descriptor> image =
                    model.holding(entry.manifestSha256()).filter(unused -> versions.contains(entry.version()));
            try {
                if (image.isPresent()) {
                    images.learn(new Image(store, image.get()));
                }
            } catch (Failure damaged) {
                // Its layers are then read again, which is what mends it.
                if (damaged.kind() != Failure.Kind.FAILED) {
                    throw damaged;
                }
            }
        }
    }

    /** Covers all that a bundle's attestations.json is made from. */
    private static String proof(BundleIndex.Entry entry, TrustedKeys keys) {
        return Sha256.of(entry.proofSha256() + keys.keys()).substring(0, 16);
    }

    /** Empty if the bundle no longer stands as the index says. */
    private Optional<Descriptor> write(Bundle bundle, BundleIndex.Entry entry, TrustedKeys keys) throws IOException {
        if (bundle.attestations().isEmpty() || bundle.level() != entry.level()) {
            return Optional.empty();
        }
        byte[] manifestJson = origin.manifest(entry.manifestSha256()).getBytes(UTF_8);
        Attested attested = Attested.check(manifestJson, bundle.attestations(), keys);
        Manifest manifest = attested.manifest();
        byte[] attestations = Json.bytes(new ExportedModel.Attestations(1, keys.keys(), bundle.attestations()));
        Map<Blob, byte[]> records = ImmutableMap.of(
                blob(Manifest.FILE, manifestJson),
                manifestJson,
                blob(Manifest.ATTESTATIONS_FILE, attestations),
                attestations);
        Descriptor image = images.write(
                layers(attested, List.copyOf(records.keySet())),
                file -> records.containsKey(file) ? new ByteArrayInputStream(records.get(file)) : origin.open(file),
                manifest.processor().equals("aarch64") ? "arm64" : USUAL_ARCHITECTURE,
                Map.of(
                        ExportedModel.MODEL,
                        manifest.name(),
                        "dev.gfxkiln.version",
                        manifest.version(),
                        "dev.gfxkiln.chip",
                        manifest.chip(),
                        "dev.gfxkiln.runtime",
                        manifest.runtime()));
        return Optional.of(image.with(
                NO_PLATFORM,
                Map.of(ExportedModel.HOLDS, entry.manifestSha256(), ExportedModel.PROOF, proof(entry, keys))));
    }

    /** What chips and versions can share has a layer of its own. Small files go together, since few layers can be mounted. */
    private static List<TarLayer> layers(Attested attested, List<Blob> records) {
        List<Manifest.Entry> modules = attested.manifest().modules();
        Set<Blob> weights = modules.stream()
                .flatMap(module -> Blob.within(module.weights()).stream())
                .collect(Collectors.toSet());
        Set<Blob> vmfbs = modules.stream().map(Manifest.Entry::vmfb).collect(Collectors.toSet());
        Map<Boolean, List<Blob>> alone = attested.files().stream()
                .collect(Collectors.partitioningBy(
                        file -> weights.contains(file) || vmfbs.contains(file) || file.size() >= OWN_LAYER_BYTES));
        return Stream.concat(
                        requireNonNull(alone.get(true)).stream().map(List::of),
                        Stream.of(requireNonNull(alone.get(false)), records))
                .filter(files -> !files.isEmpty())
                .map(TarLayer::new)
                .toList();
    }

    /** The model's tag goes first, and says which plain tags are in doubt. So the next export finishes one that breaks off here. */
    private void publish(
            BundleIndex index, List<Descriptor> all, Map<String, Descriptor> held, Map<String, String> earlier)
            throws IOException {
        Map<String, Descriptor> wanted = new TreeMap<>(Maps.transformValues(
                Maps.filterValues(ImageTags.ofBundles(index), held::containsKey),
                digest -> requireNonNull(held.get(digest))));
        Map<String, String> digests = Maps.transformValues(wanted, Descriptor::digest);
        Set<String> changing = Sets.filter(
                Sets.union(wanted.keySet(), earlier.keySet()),
                tag -> !Objects.equals(digests.get(tag), earlier.get(tag)) && tag.matches("\\w[\\w.-]*--[\\w.-]+"));
        if (!changing.isEmpty()) {
            Map<String, String> inDoubt = new TreeMap<>(digests);
            changing.forEach(tag -> inDoubt.put(tag, ""));
            tagModel(index, all, inDoubt);
            Multimap<Descriptor, String> tags = LinkedHashMultimap.create();
            for (String tag : changing) {
                // Few registries can delete a tag, so one that no longer stands for a bundle gets an image that says
                // so.
                tags.put(
                        wanted.containsKey(tag)
                                ? wanted.get(tag)
                                : small(
                                        "WITHDRAWN",
                                        "This bundle has been revoked, or is no longer exported.\n".getBytes(UTF_8)),
                        tag);
            }
            for (Descriptor image : tags.keySet()) {
                store.put(store.document(image), List.copyOf(tags.get(image)));
            }
        }
        tagModel(index, all, digests);
    }

    private void tagModel(BundleIndex index, List<Descriptor> all, Map<String, String> plainTags) throws IOException {
        store.put(
                OciDocument.index(
                        all,
                        Map.of(ExportedModel.MODEL, index.name(), ExportedModel.PLAIN_TAGS, Json.write(plainTags))),
                List.of(ImageTags.ofModel(index.name())));
    }

    /** An image of one file. */
    private Descriptor small(String name, byte[] content) throws IOException {
        return images.write(
                List.of(new TarLayer(List.of(blob(name, content)))),
                file -> new ByteArrayInputStream(content),
                USUAL_ARCHITECTURE,
                Map.of());
    }

    private static Blob blob(String name, byte[] content) {
        return new Blob(name, Sha256.of(content), content.length);
    }
}
