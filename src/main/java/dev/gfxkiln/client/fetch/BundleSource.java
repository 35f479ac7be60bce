package dev.gfxkiln.client.fetch;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;

/** Where bundles are fetched from: a service, or an export. */
public interface BundleSource {
    /** What its keys and its cached answers are filed under. */
    String name();

    /** Where it is, for people. */
    String address();

    /**
     * The bundle that fits, none of which is believed yet. A miss is a {@link Failure}.
     *
     * @param trust gives the keys to believe, from those that the source offers
     */
    Found find(ResolveRequest request, Trust trust) throws IOException;

    /** Every bundle of a version, or of the one that a tag points to. */
    List<Bundle> list(String model, String versionOrTag, Trust trust) throws IOException;

    record Found(Answer answer, Function<Blob, BlobCache.Origin> files) {}

    @FunctionalInterface
    interface Trust {
        TrustedKeys keys(List<VerificationKey> offered);
    }
}
