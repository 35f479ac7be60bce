package dev.gfxkiln.server.exchange;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.distribution.IndexRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.provenance.TrustedKeys;
import dev.gfxkiln.selection.BundleSelection;
import dev.gfxkiln.selection.Candidate;
import dev.gfxkiln.selection.FitTable;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.bundle.Signer;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jdbi.v3.core.mapper.Nested;
import org.jspecify.annotations.Nullable;

/** Writes and signs the indexes of exports. */
@Singleton
class Indexes {
    private static final int MAX_BUNDLES = 2000;

    private static final String BUNDLES = """
            SELECT id, version, variant, chip, toolchain, state, level, reason, manifest_sha256, proved_on, content_sha256, recipe_sha256,
              replaced, encode(sha256(convert_to(proof, 'UTF8')), 'hex') AS proof_sha256
            FROM bundle JOIN model_version USING (name, version)
            WHERE name = ? AND version = ANY (?) AND manifest_sha256 IS NOT NULL ORDER BY replaced DESC, id\
            """;

    private final Sql sql;
    private final Models models;
    private final Signer signer;

    Indexes(Sql sql, Models models, Signer signer) {
        this.sql = sql;
        this.models = models;
        this.signer = signer;
    }

    private record Stored(long id, boolean replaced, @Nested BundleIndex.Entry entry) {
        /** One that is between two verdicts is not served either. */
        BundleIndex.Entry now() {
            return entry.state().servable() && !replaced
                    ? entry
                    : entry.withdrawn(
                            entry.state().servable() ? TargetState.REJECTED : entry.state(),
                            entry.reason() == null ? null : Texts.shortened(entry.reason(), 300));
        }
    }

    /** Call it outside a transaction. */
    IndexRequest.Answer issue(IndexRequest request) {
        Optional<BundleIndex> previous =
                Optional.ofNullable(request.previous()).map(envelope -> own(envelope, request.name()));
        // Dated before anything is read, so that no index is later than a revocation that it does not know of.
        Instant issued = sql.now();
        long number = Math.max(
                sql.number("SELECT nextval('index_number')"),
                previous.map(BundleIndex::number).orElse(0L) + 1);
        return sql.snapshot(() -> {
            String version = models.settle(request.name(), request.version());
            Map<String, String> tags =
                    new TreeMap<>(previous.map(BundleIndex::tags).orElse(Map.of()));
            tags.putAll(Maps.filterValues(models.get(request.name()).tags(), version::equals));
            List<String> versions =
                    kept(version, previous.map(BundleIndex::versions).orElse(List.of()), tags, request.keep());
            Map<String, Stored> stored = new HashMap<>();
            sql.list(Stored.class, BUNDLES, request.name(), versions)
                    .forEach(row -> stored.put(row.entry().manifestSha256(), row));

            // What retention has removed here stays in the export as it was.
            Map<String, BundleIndex.Entry> entries = new HashMap<>();
            previous.stream()
                    .flatMap(index -> index.bundles().stream())
                    .filter(entry -> versions.contains(entry.version()))
                    .forEach(entry -> entries.put(
                            entry.manifestSha256(),
                            Optional.ofNullable(stored.get(entry.manifestSha256()))
                                    .map(Stored::now)
                                    .orElse(entry)));
            List<Chip> chips =
                    request.chips().stream().map(ChipCatalog.standard()::parse).toList();
            List<Resolution.Rejected> leftOut = new ArrayList<>();
            stored.values().stream()
                    .map(Stored::now)
                    .filter(entry -> entry.version().equals(version) && !entries.containsKey(entry.manifestSha256()))
                    .filter(entry -> chips.isEmpty() || chips.stream().anyMatch(chip -> fits(entry, chip)))
                    .sorted(Comparator.comparing(BundleIndex.Entry::chip))
                    .forEach(entry -> {
                        if (entry.level() != null && entry.level().reaches(request.accept())) {
                            entries.put(entry.manifestSha256(), entry);
                        } else {
                            leftOut.add(
                                    Resolution.Rejected.of(entry.asBundle(request.name(), issued), whyLeftOut(entry)));
                        }
                    });
            if (!request.onlyAsFilter()) {
                requireBundles(request.name(), version, chips, entries.values(), leftOut);
            }
            if (entries.size() > MAX_BUNDLES) {
                throw Failure.tooLarge("The export would list " + entries.size() + " bundles of " + request.name()
                        + ", and the limit is " + MAX_BUNDLES + ". Drop old versions with --keep.");
            }

            List<BundleIndex.Entry> bundles = entries.values().stream()
                    .sorted(Comparator.comparing((BundleIndex.Entry entry) -> versions.indexOf(entry.version()))
                            .thenComparing(
                                    entry -> new Candidate(entry.asBundle(request.name(), issued), chip(entry), null),
                                    BundleSelection.PREFERENCE.reversed())
                            .thenComparing(BundleIndex.Entry::variant)
                            .thenComparing(BundleIndex.Entry::chip))
                    .toList();
            BundleIndex index = new BundleIndex(
                    BundleIndex.FORMAT_VERSION,
                    request.name(),
                    previous.map(BundleIndex::series)
                            .orElseGet(() -> UUID.randomUUID().toString()),
                    number,
                    issued,
                    request.lifetimeSeconds() == null ? null : issued.plusSeconds(request.lifetimeSeconds()),
                    tags,
                    versions,
                    bundles,
                    bundles.stream().map(Indexes::chip).distinct().collect(Collectors.toMap(Chip::id, FitTable::of)));
            return new IndexRequest.Answer(
                    signer.sign(index),
                    version,
                    Maps.transformValues(Maps.filterKeys(stored, entries::containsKey), Stored::id),
                    leftOut);
        });
    }

    /** Its entries are signed anew, so it must be one that this service has signed. */
    private BundleIndex own(Envelope envelope, String name) {
        return TrustedKeys.offered(signer.publicKeys(), "this service")
                .openIndex(envelope)
                .filter(index -> index.name().equals(name))
                .orElseThrow(() -> Failure.conflict("The destination has an index of " + name
                        + " that this service did not sign: it was changed, or is another service's. Export to another place, or drop what it has of "
                        + name + " with --replace."));
    }

    private static List<String> kept(
            String exported, List<String> earlier, Map<String, String> tags, @Nullable Integer keep) {
        List<String> all =
                Stream.concat(Stream.of(exported), earlier.stream()).distinct().toList();
        return all.stream()
                .filter(version -> keep == null || all.indexOf(version) < keep || tags.containsValue(version))
                .toList();
    }

    private static void requireBundles(
            String name,
            String version,
            List<Chip> chips,
            Collection<BundleIndex.Entry> entries,
            List<Resolution.Rejected> leftOut) {
        List<BundleIndex.Entry> own = entries.stream()
                .filter(entry -> entry.version().equals(version))
                .toList();
        List<String> lacking = chips.stream()
                .filter(chip -> own.stream().noneMatch(entry -> fits(entry, chip)))
                .map(Chip::id)
                .toList();
        if (own.isEmpty() || !lacking.isEmpty()) {
            throw Failure.noFit(name + ":" + version + " has no bundle to export"
                            + (lacking.isEmpty() ? "." : " for " + String.join(", ", lacking) + ".")
                            + leftOut.stream()
                                    .map(bundle -> "\n  " + bundle.chip() + ", IREE " + bundle.toolchain() + ": "
                                            + bundle.reason())
                                    .collect(joining()))
                    .with("rejected", leftOut);
        }
    }

    private static String whyLeftOut(BundleIndex.Entry entry) {
        return entry.level() == null
                ? "it is " + entry.state().word()
                : "it is only " + entry.level().word() + "; --accept "
                        + entry.level().word() + " takes it";
    }

    private static boolean fits(BundleIndex.Entry entry, Chip wanted) {
        return wanted.includes(chip(entry)) || chip(entry).serves(wanted);
    }

    private static Chip chip(BundleIndex.Entry entry) {
        return ChipCatalog.standard().parse(entry.chip());
    }
}
