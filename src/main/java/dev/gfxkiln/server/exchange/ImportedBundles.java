package dev.gfxkiln.server.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.bundle.ServedBundles;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.pipeline.Inspector;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.toolchain.Toolchains;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Records a bundle from another service as a build whose targets are already compiled. From there it is validated,
 * published and revoked as any other, with the checks that it came with.
 */
@Singleton
class ImportedBundles {
    private final Sql sql;
    private final Models models;
    private final ServedBundles served;
    private final Blobs blobs;
    private final Toolchains toolchains;
    private final Inspector inspector;
    private final Transitions transitions;
    private final TargetWakeups wakeups;
    private final Audit audit;

    ImportedBundles(
            Sql sql,
            Models models,
            ServedBundles served,
            Blobs blobs,
            Toolchains toolchains,
            Inspector inspector,
            Transitions transitions,
            TargetWakeups wakeups,
            Audit audit) {
        this.sql = sql;
        this.models = models;
        this.served = served;
        this.blobs = blobs;
        this.toolchains = toolchains;
        this.inspector = inspector;
        this.transitions = transitions;
        this.wakeups = wakeups;
        this.audit = audit;
    }

    /** Returns the build's id, which is the first one's if this very evidence has been imported before. Call it outside a transaction. */
    String add(BundleIndex.Entry entry, String manifestJson, Attested attested, String actor) {
        Manifest manifest = attested.manifest();
        Stream.of(manifest.name(), manifest.version(), manifest.variant()).forEach(name -> Names.require("name", name));
        attested.files().forEach(blobs::require);
        ToolchainRef toolchain = toolchains.require(manifest.toolchain());
        try {
            manifest.modules()
                    .forEach(module -> inspector.inspect(manifest.chip(), manifest.toolchain(), module.vmfb()));
        } catch (JobFailed e) {
            throw new Failure(Failure.Kind.FAILED, e.diagnosis().summary(), e);
        }
        String requestId = "import-" + Sha256.of(attested.manifestSha256() + Json.write(attested.proof()));
        return sql.transaction(() -> {
            models.lock(manifest.name());
            return sql.first(
                            String.class,
                            "SELECT id FROM build WHERE name = ? AND version = ? AND request_id = ? AND from_export",
                            manifest.name(),
                            manifest.version(),
                            requestId)
                    .orElseGet(() -> {
                        models.freeze(manifest.name(), manifest.version(), entry.contentSha256());
                        BuildEntity build = build(attested, requestId, actor);
                        BundleEntity bundle = claim(build, entry, manifestJson, attested);
                        manifest.modules()
                                .forEach(module ->
                                        addTarget(build, bundle, toolchain, module, proofOf(attested, module)));
                        blobs.retain(BlobOwner.BUILD, build.id, attested.files());
                        audit.record(actor, "import.bundle", bundle.label());
                        wakeups.build(build.id);
                        return build.id;
                    });
        });
    }

    private BuildEntity build(Attested attested, String requestId, String actor) {
        Manifest manifest = attested.manifest();
        List<ModuleRequest> modules = manifest.modules().stream()
                .map(module -> {
                    BundleProof.Entry proof = proofOf(attested, module);
                    List<Check> own = proof.checks().stream()
                            .filter(planned -> !planned.unasked())
                            .map(PlannedCheck::check)
                            .toList();
                    return new ModuleRequest(
                            module.name(),
                            module.vmfb(),
                            null,
                            module.weights(),
                            List.of(),
                            List.of(),
                            own,
                            proof.skipFunctions(),
                            List.of());
                })
                .toList();
        BuildEntity build = new BuildEntity();
        build.id = BuildEntity.newId();
        build.name = manifest.name();
        build.version = manifest.version();
        build.variant = manifest.variant();
        build.state = BuildState.RUNNING;
        build.accept = Level.INSPECTED;
        build.fromExport = true;
        build.labels = Map.of("requested-by", "import");
        build.submittedBy = actor;
        build.requestId = requestId;
        build.request = Json.MAPPER.convertValue(
                Map.of(
                        "name",
                        build.name,
                        "chips",
                        List.of(manifest.chip()),
                        "files",
                        manifest.files(),
                        "modules",
                        modules,
                        "noTag",
                        true,
                        "noRepair",
                        true),
                BuildRequest.class);
        build.created = sql.now();
        build.persistAndFlush();
        transitions.accepted(build);
        return build;
    }

    /** Its manifest and its provenance stay as they were signed, so lock files and digests hold here too. */
    private BundleEntity claim(BuildEntity build, BundleIndex.Entry entry, String manifestJson, Attested attested) {
        Optional<BundleEntity> present =
                BundleEntity.inSlot(build.name, build.version, build.variant, entry.chip(), entry.toolchain());
        if (present.isPresent() && attested.manifestSha256().equals(present.get().manifestSha256)) {
            return present.get();
        }
        BundleEntity bundle = build.newBundle(entry.chip(), entry.toolchain(), entry.recipeSha256());
        if (served.inSlotOf(bundle)
                        .filter(earlier -> !earlier.manifest().equals(manifestJson))
                        .isPresent()
                || !present.map(models::replaceable).orElse(true)) {
            throw Failure.conflict(bundle.label()
                    + " exists here with other bytes, or is being built, and a bundle's bytes never change.");
        }
        present.ifPresent(models::replace);
        byte[] bytes = manifestJson.getBytes(UTF_8);
        blobs.put(bytes, bundle.objectMetadata());
        bundle.manifest = manifestJson;
        bundle.manifestSha256 = attested.manifestSha256();
        bundle.provenance = attested.provenance();
        bundle.persistAndFlush();
        blobs.retain(
                BlobOwner.BUNDLE, bundle.id, List.of(new Blob(Manifest.FILE, attested.manifestSha256(), bytes.length)));
        served.add(bundle);
        return bundle;
    }

    private void addTarget(
            BuildEntity build,
            BundleEntity bundle,
            ToolchainRef toolchain,
            Manifest.Entry module,
            BundleProof.Entry proof) {
        TargetEntity target = build.newTarget(
                bundle,
                module.name(),
                bundle.chip,
                new CompilePlan(
                        bundle.chip,
                        toolchain,
                        module.vmfb(),
                        module.flags().stream()
                                .map(flag -> new Flag(flag, "its exporter"))
                                .toList(),
                        List.of(),
                        false,
                        "",
                        "",
                        List.of("It was compiled by another service, and imported."),
                        List.of()));
        target.compiled = new JobResult.Compiled(module.vmfb(), module.specMatches(), List.of(), false, 0);
        target.cached = true;
        target.checks = proof.checks();
        target.broughtEvidence = proof.evidence();
        target.level = proof.level();
        target.state = proof.level() == Level.INSPECTED ? TargetState.HELD : TargetState.PUBLISHED;
        target.persistAndFlush();
        transitions.queued(build, target);
        if (proof.tuning() != null) {
            sql.update(
                    "INSERT INTO tuned_vmfb VALUES (?, ?) ON CONFLICT DO NOTHING",
                    module.vmfb().sha256(),
                    proof.tuning());
        }
    }

    private static BundleProof.Entry proofOf(Attested attested, Manifest.Entry module) {
        return attested.proof().modules().stream()
                .filter(proof -> proof.name().equals(module.name()))
                .findFirst()
                .orElseThrow(() ->
                        Failure.failed("The bundle's evidence says nothing of its module " + module.name() + "."));
    }
}
