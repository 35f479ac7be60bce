package dev.gfxkiln.client.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.distribution.ExportedModel;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.oci.ImageSource;
import dev.gfxkiln.selection.BundleSelection;
import dev.gfxkiln.selection.Candidate;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An export in a registry, on a web server or in a folder. It chooses as a service does, from the signed index. */
public final class ExportSource implements BundleSource {
    private final ImageSource images;
    private final SeenIndexes seen;
    private final Revocations revocations;

    private record Opened(ExportedModel model, BundleIndex index, List<VerificationKey> keys, String version) {}

    public ExportSource(ImageSource images, Path home) {
        this.images = images;
        this.seen = new SeenIndexes(home);
        this.revocations = new Revocations(home);
    }

    @Override
    public String name() {
        return images.address();
    }

    @Override
    public String address() {
        return images.address();
    }

    @Override
    public List<Bundle> list(String model, String versionOrTag, Trust trust) throws IOException {
        return candidates(open(model, versionOrTag, trust)).stream()
                .map(Candidate::bundle)
                .toList();
    }

    @Override
    public Found find(ResolveRequest request, Trust trust) throws IOException {
        String asked = requireNonNullElse(request.version(), Names.LATEST);
        try {
            Opened opened = open(request.name(), asked, trust);
            BundleSelection selection = new BundleSelection(
                    request,
                    Stream.of(requireNonNull(request.chip()).split(","))
                            .map(ChipCatalog.standard()::parse)
                            .toList(),
                    candidates(opened));
            String digest = requireNonNull(selection
                    .best()
                    .orElseThrow(() -> selection.missInExport(opened.version()))
                    .bundle()
                    .manifestSha256());
            ExportedModel.Packed packed = opened.model().bundle(digest);
            return new Found(
                    new Answer(
                            1,
                            packed.manifest(),
                            packed.attestations(),
                            opened.keys(),
                            !asked.equals(opened.version()),
                            selection.resolution(List.of()).warnings(),
                            Instant.now(),
                            revocations.liftedBefore(opened.index().issued(), digest)),
                    file -> offset -> packed.image().open(file.name(), offset));
        } catch (SocketException | SocketTimeoutException | EOFException e) {
            throw Failure.unavailable("The connection to " + address() + " broke: " + e.getMessage() + ".", e);
        }
    }

    private Opened open(String name, String versionOrTag, Trust trust) throws IOException {
        ExportedModel model = ExportedModel.require(images, name);
        BundleIndex.Signed signed = model.signedIndex();
        BundleIndex index = ExportedModel.open(signed, trust.keys(signed.keys()), name, address(), Instant.now());
        seen.admit(index, address());
        revocations.hear(index);
        List<String> known = Stream.concat(
                        index.tags().keySet().stream(),
                        index.versions().stream().limit(8))
                .toList();
        return new Opened(
                model,
                index,
                signed.keys(),
                index.settle(versionOrTag)
                        .orElseThrow(() -> Failure.noFit(address() + " has no version or tag '" + versionOrTag + "' of "
                                + name + "." + Nearest.hint(versionOrTag, known) + " It has " + String.join(", ", known)
                                + "; ask for one as " + name + ":VERSION.")));
    }

    /** What this machine has heard since the index was written counts for more than the index. */
    private List<Candidate> candidates(Opened opened) {
        BundleIndex index = opened.index();
        return index.of(opened.version()).stream()
                .map(entry -> revocations
                        .notBefore(index.issued(), entry.manifestSha256())
                        .filter(state -> entry.state().servable())
                        .map(state -> entry.withdrawn(state, "this machine has heard so since the index was written"))
                        .orElse(entry))
                .flatMap(entry -> known(entry.chip())
                        .map(chip ->
                                new Candidate(entry.asBundle(index.name(), index.issued()), chip, entry.provedOn()))
                        .stream())
                .toList();
    }

    /** A chip that only a newer service knows is not this machine's, and must not keep it from its own. */
    private static Optional<Chip> known(String chip) {
        try {
            return Optional.of(ChipCatalog.standard().parse(chip));
        } catch (Failure unknown) {
            return Optional.empty();
        }
    }
}
