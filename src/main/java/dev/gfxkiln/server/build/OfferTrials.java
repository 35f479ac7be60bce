package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.export.ExportOptions;
import dev.gfxkiln.api.work.ExportJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.export.ExportProgram;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.bundle.ServedBundles;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.Repairs;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.search.ExportSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.storage.ScratchFiles;
import dev.gfxkiln.server.toolchain.Toolchains;
import dev.gfxkiln.signature.OnnxSignature;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tries changes to the request of each bundle that no flag repairs, as trial builds, and applies those that a person
 * chooses. Planning a trial may install a toolchain, so this runs beside the reconciler and not in it.
 */
@Singleton
public class OfferTrials {
    private final Sql sql;
    private final Models models;
    private final Offers offers;
    private final Submissions submissions;
    private final Searches searches;
    private final Toolchains toolchains;
    private final ServedBundles served;
    private final Blobs blobs;
    private final Cancellation cancellation;
    private final TargetWakeups wakeups;
    private final Audit audit;

    OfferTrials(
            Sql sql,
            Models models,
            Offers offers,
            Submissions submissions,
            Searches searches,
            Toolchains toolchains,
            ServedBundles served,
            Blobs blobs,
            Cancellation cancellation,
            TargetWakeups wakeups,
            Audit audit) {
        this.sql = sql;
        this.models = models;
        this.offers = offers;
        this.submissions = submissions;
        this.searches = searches;
        this.toolchains = toolchains;
        this.served = served;
        this.blobs = blobs;
        this.cancellation = cancellation;
        this.wakeups = wakeups;
        this.audit = audit;
    }

    /** A bundle that is lost, by its first such target. */
    private record Lost(
            String buildId,
            long bundleId,
            String name,
            String version,
            String submittedBy,
            BuildRequest request,
            String module,
            String chip,
            CompilePlan plan,
            boolean ran,
            boolean forced) {
        BuildRequest narrowed() {
            return request.with(Map.of(
                    "chips",
                    List.of(chip),
                    "toolchains",
                    List.of(plan.toolchain().version()),
                    "force",
                    forced));
        }
    }

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(Repairs.OFFERS_TOPIC, Duration.ofSeconds(1), () -> {
            record Waiting(String buildId, long bundleId) {}
            for (Waiting waiting :
                    sql.list(Waiting.class, "SELECT DISTINCT build_id, bundle_id FROM target WHERE awaits_offers")) {
                lost(waiting.buildId(), waiting.bundleId()).ifPresent(this::advance);
            }
            return false;
        });
    }

    /** Builds what an offer tried, and returns that build's id. Applying it again gives the same build. */
    public String apply(String buildId, long offerId, String actor) {
        Offers.Row offer = offers.requireWorking(buildId, offerId);
        if (offer.appliedId() != null) {
            return offer.appliedId();
        }
        Lost lost = lost(buildId, offer.bundleId())
                .orElseThrow(
                        () -> Failure.conflict("The bundle that offer " + offerId + " is for has not failed since."));
        BuildRequest request = changed(lost, offer)
                .with(Map.of(
                        "requestId",
                        "offer-" + offerId,
                        "priority",
                        Math.min(0, lost.request().priority())));
        String suffix = offer.change().versionSuffix();
        if (suffix == null || request.version() != null) {
            request = request.with(Map.of("version", suffix == null ? lost.version() : lost.version() + "-" + suffix));
        }
        if (suffix != null || !offers.isTheLastGap(offer)) {
            request = request.with(Map.of("noTag", true)).without("tag");
        }
        String id = submissions.submit(request, actor);
        sql.inTransaction(() -> {
            offers.applied(offerId, id);
            audit.record(actor, "offer.apply", buildId + ": " + offer.change().description());
        });
        return id;
    }

    private Optional<Lost> lost(String buildId, long bundleId) {
        return sql.first(Lost.class, """
            SELECT build_id, bundle_id, name, version, submitted_by, request, module, chip, plan, compiled IS NOT NULL AS ran, forced
            FROM target JOIN build ON build.id = build_id
            WHERE build_id = ? AND bundle_id = ? AND (awaits_offers OR target.state IN ('FAILED', 'REJECTED'))
            ORDER BY awaits_offers DESC, target.id LIMIT 1\
            """, buildId, bundleId);
    }

    private void advance(Lost lost) {
        List<Offers.Row> rows = offers.list(lost.buildId(), lost.bundleId());
        if (rows.isEmpty()) {
            begin(lost);
            rows = offers.list(lost.buildId(), lost.bundleId());
        }
        rows.stream().filter(row -> row.state() == Offers.State.TRYING).forEach(row -> advance(lost, row));
        sql.inTransaction(() -> {
            models.lock(lost.name());
            if (offers.list(lost.buildId(), lost.bundleId()).stream()
                    .noneMatch(row -> row.state() == Offers.State.TRYING)) {
                sql.update(
                        "UPDATE target SET awaits_offers = false WHERE build_id = ? AND bundle_id = ?",
                        lost.buildId(),
                        lost.bundleId());
                wakeups.build(lost.buildId());
            }
        });
    }

    private void begin(Lost lost) {
        Optional<ExportJob> export = Optional.ofNullable(lost.request().export())
                .flatMap(id -> searches.find(id, ExportSearch.KIND))
                .map(row -> ((ExportSearch) row.request()).job());
        String batch = dynamicBatch(lost);
        sql.inTransaction(() -> {
            models.lock(lost.name());
            if (!offers.list(lost.buildId(), lost.bundleId()).isEmpty()
                    || !sql.exists(
                            "SELECT 1 FROM target WHERE build_id = ? AND bundle_id = ? AND awaits_offers",
                            lost.buildId(),
                            lost.bundleId())) {
                return;
            }
            RequestChanges changes = new RequestChanges(
                    lost.narrowed(),
                    ChipCatalog.standard().parse(lost.plan().chip()),
                    lost.plan().toolchain().version(),
                    lost.ran(),
                    served.inSlotOf(BundleEntity.require(lost.bundleId())).isPresent(),
                    toolchains.versions(),
                    batch,
                    export.map(ExportJob::options).orElse(null));
            for (RequestChange change : changes.all()) {
                ExportOptions options = change.export();
                offers.add(
                        lost.buildId(),
                        lost.bundleId(),
                        change,
                        options == null
                                ? null
                                : searches.start(
                                        new ExportSearch(new ExportJob(
                                                export.orElseThrow().files(), options, ExportProgram.digest())),
                                        null,
                                        new Requester(lost.submittedBy(), lost.buildId(), priority(lost), false)));
            }
        });
    }

    /** A model that cannot be read here merely goes without that offer. */
    private @Nullable String dynamicBatch(Lost lost) {
        Blob source = lost.plan().source();
        if (!source.extension().equals("onnx")) {
            return null;
        }
        Map<String, Long> fixed = lost.request().modules().stream()
                .filter(module -> module.name().equals(lost.module()))
                .findFirst()
                .orElseThrow()
                .onnxOptions()
                .dimensions();
        try (ScratchFiles.Copy copy = blobs.copy(source)) {
            return OnnxSignature.read(copy.path()).functions().get(0).inputs().stream()
                    .flatMap(input -> input.dimensions().stream().limit(1))
                    .findFirst()
                    .filter(size -> !size.matches("\\d+|\\?") && !fixed.containsKey(size))
                    .orElse(null);
        } catch (IOException | Failure unreadable) {
            return null;
        }
    }

    private void advance(Lost lost, Offers.Row offer) {
        String trialId = offer.trialId();
        if (trialId != null) {
            sql.inTransaction(() -> judge(lost, offer, trialId));
        } else if (export(offer).filter(search -> search.state().pending()).isEmpty()) {
            submit(lost, offer);
        }
    }

    /** What the service refuses is never offered. Nor is a release that it cannot get now. */
    private void submit(Lost lost, Offers.Row offer) {
        try {
            BuildRequest request = changed(lost, offer)
                    .with(Map.of(
                            "requestId", "trial-" + offer.id(), "accept", Level.INSPECTED, "priority", priority(lost)))
                    .without("maxRegression");
            String trialId = submissions.submitTrial(request, lost.version(), lost.submittedBy());
            sql.inTransaction(() -> {
                models.lock(lost.name());
                if (!offers.tryWith(offer.id(), trialId)) {
                    cancellation.cancelTrial(trialId);
                }
            });
        } catch (Failure refused) {
            offers.end(offer.id(), null);
        }
    }

    /** A change that is to mend wrong numbers must have been seen to give right ones. */
    private void judge(Lost lost, Offers.Row offer, String trialId) {
        models.lock(lost.name());
        BuildEntity trial = BuildEntity.require(trialId);
        List<TargetEntity> targets = trial.targets();
        if (trial.state == BuildState.RUNNING
                && targets.stream().noneMatch(target -> target.state == TargetState.FAILED)) {
            return;
        }
        Level level = trial.state != BuildState.SUCCEEDED
                ? null
                : Collections.min(targets.stream()
                        .map(target -> requireNonNull(target.level))
                        .toList());
        boolean works = level != null && (!lost.ran() || level == Level.VERIFIED);
        offers.end(
                offer.id(),
                !works
                        ? null
                        : "It was built with IREE " + targets.get(0).toolchain
                                + (level == Level.INSPECTED
                                        ? " and inspected, but no device has run it."
                                        : ", and " + requireNonNull(level).word() + " on a device."));
        cancellation.cancelTrial(trialId);
    }

    private BuildRequest changed(Lost lost, Offers.Row offer) {
        BuildRequest request = lost.narrowed().with(offer.change().members());
        if (offer.change().export() == null) {
            return request;
        }
        ExportJob.Exported exported = export(offer)
                .map(Searches.Row::result)
                .map(json -> Json.read(json, ExportJob.Exported.class))
                .orElseThrow(() ->
                        Failure.conflict("The export of offer " + offer.id() + " is gone. Build the model again."));
        Map<String, ModuleRequest> modules = Maps.uniqueIndex(exported.modules(), ModuleRequest::name);
        Map<String, Blob> files = Maps.uniqueIndex(exported.files(), Blob::name);
        return request.with(Map.of(
                "export", requireNonNull(offer.exportId()),
                "files",
                        request.files().stream()
                                .map(file -> files.getOrDefault(file.name(), file))
                                .toList(),
                "modules",
                        request.modules().stream()
                                .map(module -> modules.getOrDefault(module.name(), module)
                                        .withFlags(module.flags(), module.overrides()))
                                .toList()));
    }

    private Optional<Searches.Row> export(Offers.Row offer) {
        return Optional.ofNullable(offer.exportId()).flatMap(id -> searches.find(id, ExportSearch.KIND));
    }

    /** Behind the work that was asked for. */
    private static int priority(Lost lost) {
        return Math.max(-100, lost.request().priority() - 1);
    }
}
