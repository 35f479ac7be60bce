package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.work.CacheKey;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.bundle.ServedBundles;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.ModelSources;
import dev.gfxkiln.server.profile.Planner;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.BundleLayout;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.tensor.Arithmetic;
import jakarta.inject.Singleton;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Accepts build requests: resolves every target, claims their bundles' slots, and records the build, all or nothing. */
@Singleton
public class Submissions {

    private final Sql sql;
    private final Planner planner;
    private final ModelSources sources;
    private final Blobs blobs;
    private final Models models;
    private final ServedBundles served;
    private final Transitions transitions;
    private final TargetWakeups wakeups;

    Submissions(
            Sql sql,
            Planner planner,
            ModelSources sources,
            Blobs blobs,
            Models models,
            ServedBundles served,
            Transitions transitions,
            TargetWakeups wakeups) {
        this.sql = sql;
        this.planner = planner;
        this.sources = sources;
        this.blobs = blobs;
        this.models = models;
        this.served = served;
        this.transitions = transitions;
        this.wakeups = wakeups;
    }

    /** One bundle that is asked for: a plan for each module, in the request's order. */
    private record Slot(String askedChip, List<CompilePlan> plans) {
        String chip() {
            return plans.get(0).chip();
        }

        String toolchain() {
            return plans.get(0).toolchain().version();
        }
    }

    /**
     * Returns the build's id, which for a repeated {@code requestId} is the first one's. Call it outside a transaction:
     * it may have to install a toolchain.
     */
    public String submit(BuildRequest asked, String submitter) {
        return submit(asked, submitter, false);
    }

    /** The same for a build that serves nothing. It is kept, and removed, with the version that it names. */
    public String submitTrial(BuildRequest asked, String version, String submitter) {
        return submit(asked.with(Map.of("version", version, "noTag", true)).without("tag"), submitter, true);
    }

    private String submit(BuildRequest asked, String submitter, boolean trial) {
        RequestRules.check(asked);
        Optional<String> earlier = earlier(asked, submitter);
        if (earlier.isPresent()) {
            return earlier.get();
        }
        BuildRequest request = asked.with(Map.of("modules", BundleLayout.arrange(asked)));
        request.chips().forEach(ChipCatalog.standard()::parse);
        Blob.within(request).forEach(blobs::require);
        planner.check(request);
        List<Slot> slots = plan(request);
        Map<Blob, Arithmetic> arithmetic = checkSources(request, slots);
        return sql.transaction(() -> {
            models.lock(request.name());
            return earlier(request, submitter).orElseGet(() -> record(request, slots, arithmetic, submitter, trial));
        });
    }

    private Optional<String> earlier(BuildRequest request, String submitter) {
        return request.requestId() == null
                ? Optional.empty()
                : sql.first(
                        String.class,
                        "SELECT id FROM build WHERE submitted_by = ? AND request_id = ?",
                        submitter,
                        request.requestId());
    }

    private List<Slot> plan(BuildRequest request) {
        Map<List<String>, Slot> slots = new LinkedHashMap<>();
        for (String chip : request.chips()) {
            for (int i = 0; i < Math.max(1, request.toolchains().size()); i++) {
                String toolchain = request.toolchains().isEmpty()
                        ? null
                        : request.toolchains().get(i);
                Slot slot = new Slot(
                        chip.strip().toLowerCase(Locale.ROOT),
                        request.modules().stream()
                                .map(module -> planner.plan(request, module, chip, toolchain))
                                .toList());
                slots.putIfAbsent(List.of(slot.chip(), slot.toolchain()), slot);
            }
        }
        return List.copyOf(slots.values());
    }

    /** The arithmetic of each MLIR source. An ONNX model is read once it is imported. */
    private Map<Blob, Arithmetic> checkSources(BuildRequest request, List<Slot> slots) {
        Map<Blob, Arithmetic> arithmetic = new HashMap<>();
        for (int i = 0; i < request.modules().size(); i++) {
            int index = i;
            ModuleRequest module = request.modules().get(i);
            slots.stream()
                    .map(slot -> slot.plans().get(index).source())
                    .distinct()
                    .filter(source -> !source.extension().equals("onnx"))
                    .forEach(source -> arithmetic.put(source, sources.check(module, source, module.weights())));
        }
        return arithmetic;
    }

    private String record(
            BuildRequest request, List<Slot> slots, Map<Blob, Arithmetic> arithmetic, String submitter, boolean trial) {
        BuildEntity build = new BuildEntity();
        build.id = BuildEntity.newId();
        build.name = request.name();
        build.version = requireNonNullElse(
                request.version(),
                automaticVersion(request, slots.get(0).plans().get(0).profileDigest()));
        build.variant = requireNonNullElse(request.variant(), Names.DEFAULT_VARIANT);
        build.state = BuildState.RUNNING;
        build.accept = requireNonNullElse(request.accept(), Level.LOADED);
        build.tag = request.noTag() ? null : requireNonNullElse(request.tag(), Names.LATEST);
        build.labels = request.labels();
        build.submittedBy = submitter;
        build.requestId = request.requestId();
        build.request = request;
        build.created = sql.now();
        build.trial = trial;
        build.exportId = request.export();
        if (!trial) {
            models.freeze(build.name, build.version, content(request));
        }
        if (build.tag != null) {
            models.requireTagName(build.name, build.tag);
        }
        build.persistAndFlush();
        transitions.accepted(build);
        for (Slot slot : slots) {
            BundleEntity bundle = claim(build, request, slot);
            for (int i = 0; i < slot.plans().size(); i++) {
                CompilePlan plan = slot.plans().get(i);
                TargetEntity target =
                        build.newTarget(bundle, request.modules().get(i).name(), slot.askedChip(), plan);
                target.arithmetic = arithmetic.get(plan.source());

                target.forced = request.force();
                target.persistAndFlush();
                transitions.queued(build, target);
            }
        }
        blobs.retain(
                BlobOwner.BUILD,
                build.id,
                Blob.within(List.of(request, slots.stream().map(Slot::plans).toList())));
        wakeups.build(build.id);
        return build.id;
    }

    private BundleEntity claim(BuildEntity build, BuildRequest request, Slot slot) {
        String recipe = recipe(request, slot);
        Optional<BundleEntity> present =
                BundleEntity.inSlot(build.name, build.version, build.variant, slot.chip(), slot.toolchain());
        if (!build.trial && present.isPresent() && present.get().recipeSha256.equals(recipe)) {
            return present.get();
        }
        BundleEntity bundle = build.newBundle(slot.chip(), slot.toolchain(), recipe);
        if (build.trial) {
            bundle.replaced = true;
            bundle.persistAndFlush();
            return bundle;
        }
        boolean servedAnother = served.inSlotOf(bundle)
                .filter(earlier -> !earlier.recipeSha256().equals(recipe))
                .isPresent();
        if (servedAnother || !present.map(models::replaceable).orElse(true)) {
            throw Failure.conflict(bundle.label() + " exists with other flags, specs or files, or once did, and a"
                    + " bundle's bytes never change. Build this as another --variant or --version.");
        }
        present.ifPresent(models::replace);
        bundle.persistAndFlush();
        return bundle;
    }

    /** What a version freezes: the sources and the weights. */
    public static String content(BuildRequest request) {
        return CacheKey.of(byModule(
                request,
                module -> List.of(
                        module.source(),
                        module.weights(),
                        module.onnx() == null ? List.of() : module.onnx().externalData())));
    }

    /** All that a bundle holds besides what was compiled, with the names that it holds them under. */
    private static String packaging(BuildRequest request) {
        return Sha256.of(Json.write(List.of(
                request.files(), byModule(request, module -> Arrays.asList(module.weights(), module.onnx())))));
    }

    private static String recipe(BuildRequest request, Slot slot) {
        return CacheKey.of(packaging(request), byModule(request, module -> {
            CompilePlan plan = slot.plans().get(request.modules().indexOf(module));
            return Job.Compile.of(plan, plan.source()).key();
        }));
    }

    /** Covers all that can change a recipe but the chip and the toolchain, so that trying things out never conflicts. */
    private static String automaticVersion(BuildRequest request, String profileDigest) {
        return CacheKey.of(
                        content(request),
                        packaging(request),
                        profileDigest,
                        request.flags(),
                        request.attachments(),
                        byModule(request, module -> List.of(module.flags(), module.overrides())))
                .substring(0, 12);
    }

    private static Map<String, Object> byModule(BuildRequest request, Function<ModuleRequest, Object> value) {
        return request.modules().stream().collect(Collectors.toMap(ModuleRequest::name, value));
    }
}
