package dev.gfxkiln.client.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Model;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** A running service. */
public final class ServiceSource implements BundleSource {
    private static final Duration SILENCE = Duration.ofSeconds(60);

    private final Connection service;
    private final Revocations revocations;

    public ServiceSource(Connection service, Path home) {
        this.service = service;
        this.revocations = new Revocations(home);
    }

    @Override
    public String name() {
        return service.name();
    }

    @Override
    public String address() {
        return service.api().url();
    }

    @Override
    public List<Bundle> list(String model, String versionOrTag, Trust trust) throws IOException {
        return revocations.listAndHear(api(), model, versionOrTag);
    }

    @Override
    public Found find(ResolveRequest request, Trust trust) throws IOException {
        Instant sent = Instant.now();
        Resolution resolution;
        try {
            resolution = api().post("/resolve", request, Resolution.class);
        } catch (Failure e) {
            if (e.kind() == Failure.Kind.NO_FIT) {
                revocations.hearRejected(Json.readList(
                        Json.write(e.details().getOrDefault("rejected", List.of())), Resolution.Rejected.class));
            }
            throw e;
        }
        revocations.hearRejected(resolution.rejected());
        Bundle bundle = resolution.bundle();
        String asked = request.version();
        boolean viaTag = asked != null
                && !asked.equals(bundle.version())
                && api().get("/models/" + ApiClient.encode(request.name()), Model.class)
                        .tags()
                        .containsKey(asked);
        String manifest = manifest(bundle);
        return new Found(
                new Answer(
                        1,
                        manifest,
                        bundle.attestations(),
                        api().getList("/keys", VerificationKey.class),
                        viaTag,
                        resolution.warnings(),
                        sent,
                        revocations.liftedBefore(sent, Sha256.of(manifest))),
                file -> offset -> api().download(file.sha256(), offset));
    }

    private String manifest(Bundle bundle) {
        try (InputStream in = api().download(Sha256.require(String.valueOf(bundle.manifestSha256())), 0)) {
            return new String(in.readNBytes(FetchedBundle.MAX_MANIFEST_BYTES), UTF_8);
        } catch (IOException e) {
            throw Failure.unavailable("The manifest from " + api().url() + " broke off: " + e.getMessage() + ".", e);
        } catch (Failure e) {
            throw e.kind() == Failure.Kind.NOT_FOUND
                    ? Failure.failed("The store does not have the bundle's manifest: tell its operator.")
                    : e;
        }
    }

    private ApiClient api() {
        return service.api().withTimeout(SILENCE);
    }
}
