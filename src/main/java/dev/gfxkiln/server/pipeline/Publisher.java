package dev.gfxkiln.server.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.TuningEvidence;
import dev.gfxkiln.api.event.Event;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.provenance.Statements;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.ManifestMirror;
import dev.gfxkiln.server.bundle.ServedBundles;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.event.Outbox;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.BundleLayout;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.verdict.Validations;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Brings a bundle into line with a build's targets for it. Of the builds that ask for one bundle, the best speaks for it. */
@Singleton
public class Publisher {
    private static final String COMPILERS = """
        SELECT worker FROM task_wait JOIN task ON task.id = task_id
        WHERE waiter = ANY (?::bigint[]) AND role = ? AND worker IS NOT NULL ORDER BY waiter\
        """;

    private final Sql sql;
    private final Validations validations;
    private final Blobs blobs;
    private final ServedBundles served;
    private final Transitions transitions;
    private final Outbox outbox;
    private final TargetWakeups wakeups;
    private final Notifications notifications;

    Publisher(
            Sql sql,
            Validations validations,
            Blobs blobs,
            ServedBundles served,
            Transitions transitions,
            Outbox outbox,
            TargetWakeups wakeups,
            Notifications notifications) {
        this.sql = sql;
        this.validations = validations;
        this.blobs = blobs;
        this.served = served;
        this.transitions = transitions;
        this.outbox = outbox;
        this.wakeups = wakeups;
        this.notifications = notifications;
    }

    void settle(BuildPass pass, BundleEntity bundle, List<TargetEntity> targets) {
        BundleStanding standing = BundleStanding.weakest(targets.stream()
                .map(target -> target.onProbation && bundle.manifest == null
                        ? new BundleStanding(TargetState.COMPILING, null)
                        : new BundleStanding(target.standing(), target.level))
                .toList());
        TargetState state = standing.state();
        Level level = standing.level();
        if (bundle.replaced || bundle.state == TargetState.REVOKED || !speaksFor(pass.build(), bundle, standing)) {
            return;
        }
        if (level != null) {
            Manifest built = manifest(pass, bundle, targets);
            // The text that was served stands, whatever this release would write.
            String json = served.inSlotOf(bundle)
                    .map(ServedBundles.Served::manifest)
                    .orElseGet(() -> Json.pretty(built) + "\n");
            Manifest manifest = Json.read(json, Manifest.class);
            if (!Set.copyOf(manifest.contents()).equals(Set.copyOf(built.contents()))) {
                failForOtherBytes(pass, bundle, targets);
                settle(pass, bundle, targets);
                return;
            }
            if (bundle.manifest == null) {
                storeManifest(pass, bundle, targets, manifest, json);
            }
            storeProof(pass, bundle, targets, manifest, state, level);
        }
        bundle.buildId = pass.build().id;
        String reason = targets.stream()
                .filter(target -> state.lost() && target.standing() == state)
                .findFirst()
                .flatMap(weakest ->
                        Optional.ofNullable(weakest.diagnosis).map(why -> weakest.module + ": " + reason(state, why)))
                .orElse(null);
        change(bundle, state, level, reason);
    }

    /** Every reader sees a bundle's reason, and the summary of a failed compile can quote the model. */
    private static String reason(TargetState state, Diagnosis diagnosis) {
        return state == TargetState.FAILED ? diagnosis.cause() : diagnosis.summary();
    }

    public void change(BundleEntity bundle, TargetState state, @Nullable Level level, @Nullable String reason) {
        if (bundle.state == state && bundle.level == level) {
            return;
        }
        if (new BundleStanding(state, level).provesLessThan(new BundleStanding(bundle.state, bundle.level))) {
            // Another build's targets may now be the best, or must be revoked with it.
            wakeups.bundle(bundle.id);
        }
        bundle.state = state;
        bundle.level = level;
        bundle.reason = reason == null ? null : reason.replace('\0', ' ');
        if (bundle.manifest != null) {
            mirror(bundle);
        }
        outbox.add(bundle.buildId, new Event.BundleChanged(bundle.view()));
    }

    private boolean speaksFor(BuildEntity build, BundleEntity bundle, BundleStanding standing) {
        return build.id.equals(bundle.buildId)
                || standing.takesOver(
                        new BundleStanding(bundle.state, bundle.level),
                        () -> build.number > sql.number("SELECT number FROM build WHERE id = ?", bundle.buildId));
    }

    private void failForOtherBytes(BuildPass pass, BundleEntity bundle, List<TargetEntity> targets) {
        Diagnosis diagnosis = Diagnosis.of(
                "other-bytes",
                Owner.COMPILER,
                "The same request gave other bytes than those that " + bundle.label()
                        + " has been served with, and a bundle's bytes never change.",
                "Build this as another --variant or --version.");
        targets.forEach(target -> transitions.fail(pass.build(), target, TargetState.FAILED, diagnosis, null));
        // The next look lets their tasks go.
        wakeups.build(pass.build().id);
    }

    private void storeManifest(
            BuildPass pass, BundleEntity bundle, List<TargetEntity> targets, Manifest manifest, String json) {
        byte[] bytes = json.getBytes(UTF_8);
        blobs.put(bytes, bundle.objectMetadata());
        bundle.manifest = json;
        bundle.manifestSha256 = Sha256.of(bytes);
        blobs.retain(
                BlobOwner.BUNDLE, bundle.id, List.of(new Blob(Manifest.FILE, bundle.manifestSha256, bytes.length)));
        bundle.provenance = Statements.provenance(
                manifest,
                bundle.manifestSha256,
                pass.request().origin(),
                pass.build().id,
                sql
                        .strings(
                                COMPILERS,
                                targets.stream().map(target -> target.id).toList(),
                                TargetEntity.COMPILE)
                        .stream()
                        .distinct()
                        .toList(),
                targets.stream()
                        .allMatch(target -> requireNonNull(target.compiled).sandboxed()),
                sql.now());
        served.add(bundle);
    }

    private void storeProof(
            BuildPass pass,
            BundleEntity bundle,
            List<TargetEntity> targets,
            Manifest manifest,
            TargetState state,
            Level level) {
        List<BundleProof.Entry> modules =
                targets.stream().map(target -> proof(pass, target)).toList();
        // While a published target waits to be validated anew, the statement that has its evidence stands.
        if (modules.stream()
                .anyMatch(module -> module.level() != Level.INSPECTED
                        && module.evidence().stream().noneMatch(Publisher::proves))) {
            return;
        }
        String proof = Statements.validation(
                manifest, requireNonNull(bundle.manifestSha256), new BundleProof(state, level, modules));
        if (!proof.equals(bundle.proof)) {
            bundle.proof = proof;
            String systems = modules.stream()
                    .flatMap(module -> module.evidence().stream())
                    .filter(Publisher::proves)
                    .map(evidence -> evidence.operatingSystem().toLowerCase(Locale.ROOT))
                    .distinct()
                    .collect(joining(", "));
            bundle.provedOn = systems.isEmpty() ? null : systems;
            mirror(bundle);
        }
    }

    private static boolean proves(Evidence evidence) {
        return evidence.verdict() == Evidence.Verdict.PASSED
                && evidence.device().kind().decides();
    }

    private BundleProof.Entry proof(BuildPass pass, TargetEntity target) {
        return new BundleProof.Entry(
                target.module,
                requireNonNull(target.level),
                requireNonNullElse(target.checks, List.of()),
                target.moduleIn(pass.request()).skipFunctions(),
                validations.evidence(target),
                pass.build().variant.equals(Names.DEFAULT_VARIANT)
                        ? null
                        : sql.first(
                                        TuningEvidence.class,
                                        "SELECT evidence FROM tuned_vmfb WHERE sha256 = ?",
                                        target.vmfb().sha256())
                                .orElse(null));
    }

    private static Manifest manifest(BuildPass pass, BundleEntity bundle, List<TargetEntity> targets) {
        Chip chip = ChipCatalog.standard().parse(bundle.chip);
        List<Manifest.Entry> modules = new ArrayList<>();
        for (TargetEntity target : targets) {
            Job.Compile job = target.compileJob();
            JobResult.Compiled compiled = requireNonNull(target.compiled);
            modules.add(new Manifest.Entry(
                    target.module,
                    compiled.vmfb().named(BundleLayout.vmfbName(target.module)),
                    target.weightsIn(pass.request()),
                    job.source().named(target.module + "." + job.source().extension()),
                    job.flags(),
                    job.attachments(),
                    compiled.specMatches(),
                    target.repair == null ? Map.of() : target.repair.byFlag()));
        }
        return new Manifest(
                Manifest.FORMAT_VERSION,
                bundle.name,
                bundle.version,
                bundle.variant,
                bundle.chip,
                chip.backend().word(),
                chip.processor(),
                chip.features(),
                bundle.toolchain,
                targets.get(0).plan.toolchain().digest(),
                bundle.toolchain,
                modules,
                pass.request().files());
    }

    private void mirror(BundleEntity bundle) {
        bundle.mirrored = false;
        notifications.publish(ManifestMirror.TOPIC);
    }
}
