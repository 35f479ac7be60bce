package dev.gfxkiln.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.ImportRequest;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.distribution.ExportedModel;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries a model from an export to a service, which decides whether it believes it. */
public record ExportImporter(ApiClient api, BlobCache cache, List<String> trust, Consumer<String> notes) {
    public record Imported(String name, BundleIndex.Entry bundle, String build) {}

    /**
     * @param versionOrTag null for every version
     * @param chips empty for all
     */
    public List<Imported> carry(
            ExportedModel model, String name, @Nullable String versionOrTag, List<Chip> chips, String address)
            throws IOException, InterruptedException {
        BundleIndex.Signed signed = model.signedIndex();
        // First the revocations, and the service's word on the key before any large file moves.
        send(new ImportRequest(signed, trust, null, List.of(), List.of()));
        TrustedKeys keys = TrustedKeys.offered(signed.keys(), address);
        BundleIndex index = ExportedModel.open(signed, keys, name, address, Instant.now());
        List<String> versions = versionOrTag == null
                ? Lists.reverse(index.versions())
                : List.of(index.settle(versionOrTag)
                        .orElseThrow(() -> Failure.notFound(address + " has no version or tag '" + versionOrTag
                                + "' of " + name + ". It has " + String.join(", ", index.versions()) + ".")));
        List<Imported> imported = new ArrayList<>();
        for (BundleIndex.Entry entry :
                versions.stream().flatMap(version -> index.of(version).stream()).toList()) {
            if (entry.state().servable()
                    && (chips.isEmpty()
                            || chips.stream().anyMatch(ChipCatalog.standard().parse(entry.chip())::serves))) {
                ExportedModel.Packed packed = model.bundle(entry.manifestSha256());
                Parallel.each(
                        Attested.check(packed.manifest().getBytes(UTF_8), packed.attestations(), keys)
                                .files(),
                        file -> {
                            if (api.sizeOf(file.sha256()).isEmpty()) {
                                api.upload(
                                        cache.get(file, offset -> packed.image().open(file.name(), offset)), file);
                            }
                        });
                imported.add(new Imported(
                        name,
                        entry,
                        requireNonNull(send(new ImportRequest(
                                signed, trust, packed.manifest(), packed.attestations(), List.of())))));
            }
        }
        send(new ImportRequest(
                signed,
                trust,
                null,
                List.of(),
                imported.stream().map(one -> one.bundle().version()).distinct().toList()));
        return imported;
    }

    /** Returns the build that it made, if any. */
    private @Nullable String send(ImportRequest request) {
        ImportRequest.Answer answer = api.post("/imports", request, ImportRequest.Answer.class);
        answer.notes().forEach(notes);
        return answer.build();
    }
}
