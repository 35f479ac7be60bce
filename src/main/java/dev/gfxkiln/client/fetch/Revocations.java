package dev.gfxkiln.client.fetch;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.StoredJson;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The bundles that this machine has heard are no longer served. They are filed by the manifest's digest alone, so that
 * what one request heard holds for every other tag, lock file and address. The Python client shares these files.
 */
public final class Revocations {
    private final Path cache;

    /** @param heardMillis since the epoch; it also tells one hearing from the next */
    record Revocation(int formatVersion, TargetState state, long heardMillis) {}

    public Revocations(Path home) {
        this.cache = home.resolve("cache");
    }

    /** Notes those of the bundles that are no longer served. */
    public void hear(List<Bundle> bundles) throws IOException {
        for (Bundle bundle : bundles) {
            hear(bundle.state(), bundle.manifestSha256());
        }
    }

    /** Every bundle of a version, or of the one that a tag points to. */
    public List<Bundle> listAndHear(ApiClient api, String name, String version) throws IOException {
        String query = "?limit=100&name=" + ApiClient.encode(name) + "&version=" + ApiClient.encode(version);
        List<Bundle> bundles = api.getAll("/bundles" + query, Bundle.class);
        hear(bundles);
        return bundles;
    }

    /** A build shows that a target was revoked or rejected, but not its bundle's manifest, so the service is asked. */
    public void hear(Build build, ApiClient api) throws IOException {
        if (build.targets().stream()
                .noneMatch(target -> target.state() == TargetState.REVOKED || target.state() == TargetState.REJECTED)) {
            return;
        }
        try {
            listAndHear(api, build.name(), build.version());
        } catch (Failure e) {
            // The build's verdict is in hand, and must not give way to an outage that began just now.
            if (!e.isTemporary()) {
                throw e;
            }
        }
    }

    void hearRejected(List<Resolution.Rejected> bundles) throws IOException {
        for (Resolution.Rejected bundle : bundles) {
            hear(bundle.state(), bundle.manifestSha256());
        }
    }

    /** An index says how things stood when it was written, so that is when they count as heard. */
    void hear(BundleIndex index) throws IOException {
        for (BundleIndex.Entry bundle : index.bundles()) {
            if (bundle.state().lost()
                    && notBefore(index.issued(), bundle.manifestSha256()).isEmpty()) {
                AtomicWrite.text(
                        file(bundle.manifestSha256()),
                        Json.write(
                                new Revocation(1, bundle.state(), index.issued().toEpochMilli())));
            }
        }
    }

    /** What was heard of a bundle at this time or later. */
    Optional<TargetState> notBefore(Instant time, String manifestSha256) {
        return last(manifestSha256)
                .filter(revocation -> revocation.heardMillis() >= time.toEpochMilli())
                .map(Revocation::state);
    }

    private void hear(@Nullable TargetState state, @Nullable String manifestSha256) throws IOException {
        // A command that only lists bundles must work in a home that has no cache, or is read-only.
        if (state != null && state.lost() && manifestSha256 != null && Files.isWritable(cache)) {
            AtomicWrite.text(
                    file(manifestSha256),
                    Json.write(new Revocation(1, state, Instant.now().toEpochMilli())));
        }
    }

    /** The revocation that must have been lifted, given that a request made at {@code asked} was served the bundle. */
    @Nullable
    Long liftedBefore(Instant asked, String manifestSha256) {
        return last(manifestSha256)
                .map(Revocation::heardMillis)
                .filter(heard -> heard < asked.toEpochMilli())
                .orElse(null);
    }

    /** What was heard of the answer's bundle since the answer. No times are compared, since a clock can be set back. */
    Optional<Revocation> since(Answer answer) {
        return last(Sha256.of(answer.manifest()))
                .filter(revocation -> !Long.valueOf(revocation.heardMillis()).equals(answer.lifted()));
    }

    private Optional<Revocation> last(String manifestSha256) {
        Path file = file(manifestSha256);
        // One that cannot be read still says that the bundle was revoked.
        return Files.exists(file)
                ? StoredJson.readCached(file, Revocation.class)
                        .or(() -> Optional.of(new Revocation(1, TargetState.REVOKED, 0)))
                : Optional.empty();
    }

    private Path file(String manifestSha256) {
        return cache.resolve("revoked").resolve(Sha256.require(manifestSha256) + ".json");
    }
}
