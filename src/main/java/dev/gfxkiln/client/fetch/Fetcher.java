package dev.gfxkiln.client.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.bundle.VerificationKey;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobCache;
import dev.gfxkiln.client.KeyPins;
import dev.gfxkiln.client.Parallel;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks a service or an export for a bundle, believes only what is signed, and brings the files into the cache. */
public final class Fetcher {

    private final BundleSource source;
    private final BlobCache cache;
    private final Answers answers;
    private final Revocations revocations;
    private final KeyPins pins;
    private final Function<List<VerificationKey>, Optional<TrustedKeys>> lockedKeys;

    /**
     * A bundle that is signed and is what was asked for.
     *
     * @param service the address that answered; null when the cache did
     * @param files where the cache has each file; empty until they are downloaded
     */
    public record Checked(
            Answer answer,
            Attested attested,
            TrustedKeys keys,
            @Nullable String service,
            Map<Blob, Path> files,
            List<String> warnings) {
        private Checked with(Map<Blob, Path> cached, List<String> allWarnings) {
            return new Checked(answer, attested, keys, service, cached, allWarnings);
        }
    }

    /** @param lockedKeys which keys a lock file believes, given those that the service offers */
    public Fetcher(
            BundleSource source,
            Path home,
            KeyPins pins,
            Function<List<VerificationKey>, Optional<TrustedKeys>> lockedKeys,
            Consumer<String> notes) {
        this.source = source;
        this.cache = BlobCache.ofClient(home, notes);
        this.answers = new Answers(home, source.name());
        this.revocations = new Revocations(home);
        this.pins = pins;
        this.lockedKeys = lockedKeys;
    }

    public Checked fetch(ResolveRequest request) throws IOException, InterruptedException {
        BundleSource.Found found = find(request);
        Checked checked = check(request, found.answer(), true);
        List<Blob> largestFirst = checked.attested().files().stream()
                .sorted(Comparator.comparingLong(Blob::size).reversed())
                .toList();
        Parallel.each(largestFirst, blob -> cache.get(blob, found.files().apply(blob)));
        // Asking again marks them all as in use, and brings back one that was evicted during hours of downloading.
        Map<Blob, Path> files = new HashMap<>();
        for (Blob blob : largestFirst) {
            files.put(blob, cache.get(blob, found.files().apply(blob)));
        }
        answers.keep(request, checked.answer());
        return checked.with(files, checked.warnings());
    }

    /** @param maxAge how old a cached answer may be when the service cannot be reached; null to take none */
    public Checked fetchOrCached(ResolveRequest request, @Nullable Duration maxAge)
            throws IOException, InterruptedException {
        Failure outage;
        try {
            return fetch(request);
        } catch (Failure e) {
            if (!e.isTemporary()) {
                throw e;
            }
            outage = e;
        }
        if (maxAge == null) {
            String advice = " An earlier answer from the cache is used only with --max-stale TIME or --offline.";
            throw new Failure(outage.kind(), outage.message() + advice, outage);
        }
        try {
            Checked cached = cached(request, maxAge);
            Instant received = cached.answer().received().truncatedTo(ChronoUnit.SECONDS);
            String warning = outage.message() + " This is the answer of " + received
                    + " from the cache: a tag may have moved since, or the bundle been revoked.";
            return cached.with(
                    cached.files(),
                    Stream.concat(Stream.of(warning), cached.warnings().stream())
                            .toList());
        } catch (Failure miss) {
            throw miss.kind() == Failure.Kind.NO_FIT
                    ? new Failure(outage.kind(), outage.message() + " " + miss.message(), outage)
                    : miss;
        }
    }

    /**
     * The last answer to this request, checked again. It is a miss if the answer is too old, if its bundle has since
     * been heard to be revoked, or if the cache has lost one of its files.
     *
     * @param maxAge null for any age
     */
    public Checked cached(ResolveRequest request, @Nullable Duration maxAge) throws IOException {
        String subject = request.name() + " for this request on " + request.chip();
        Answer answer = answers.find(request).orElseThrow(() -> miss("The cache has no bundle of " + subject + "."));
        Optional<Revocations.Revocation> revocation = revocations.since(answer);
        if (revocation.isPresent()) {
            throw miss("The cached bundle of " + subject + " has since been "
                    + revocation.get().state().word() + ".");
        }
        Duration age = Duration.between(answer.received(), Instant.now());
        // An answer from the future means that the clock was set back, so its age is unknown.
        if (maxAge != null && (age.isNegative() || age.compareTo(maxAge) > 0)) {
            throw miss("The cached bundle of " + subject + " is from "
                    + answer.received().truncatedTo(ChronoUnit.SECONDS) + ", which is not within --max-stale.");
        }
        Checked checked = check(request, answer, false);
        Map<Blob, Path> files = new HashMap<>();
        for (Blob blob : checked.attested().files()) {
            files.put(
                    blob,
                    cache.find(blob).orElseThrow(() -> miss("The cache has no intact copy of " + blob.name() + ".")));
        }
        return checked.with(files, checked.warnings());
    }

    private static Failure miss(String cause) {
        return Failure.noFit(cause + " Run the same fetch when the service can be reached.");
    }

    /** Finds and checks the bundle, and downloads only its manifest. */
    public Checked resolve(ResolveRequest request) throws IOException {
        return check(request, find(request).answer(), true);
    }

    /** Every bundle of a version, or of the one that a tag points to. */
    public List<Bundle> list(String name, String versionOrTag) throws IOException {
        return source.list(name, versionOrTag, this::keys);
    }

    private BundleSource.Found find(ResolveRequest request) throws IOException {
        try {
            return source.find(request, this::keys);
        } catch (Failure e) {
            if (e.kind() == Failure.Kind.NO_FIT || e.kind() == Failure.Kind.NOT_FOUND) {
                answers.drop(request);
            }
            throw e;
        }
    }

    private TrustedKeys keys(List<VerificationKey> offered) {
        return lockedKeys.apply(offered).orElseGet(() -> pins.forService(source.name(), offered));
    }

    private Checked check(ResolveRequest request, Answer answer, boolean fresh) throws IOException {
        TrustedKeys keys = keys(answer.keys());
        Attested attested = Attested.check(answer.manifest().getBytes(UTF_8), answer.attestations(), keys);
        RequestMatch.require(request, attested, answer.viaTag());
        if (fresh && lockedKeys.apply(answer.keys()).isEmpty()) {
            pins.remember(source.name(), keys);
        }
        return new Checked(answer, attested, keys, fresh ? source.address() : null, Map.of(), answer.warnings());
    }
}
