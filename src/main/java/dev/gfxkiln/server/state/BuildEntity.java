package dev.gfxkiln.server.state;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.JsonColumn;
import io.quarkus.hibernate.orm.panache.PanacheEntityBase;
import jakarta.persistence.Basic;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A build. Change it only under its model's lock. */
@Entity
@Table(name = "build")
@org.hibernate.annotations.DynamicUpdate
@SuppressWarnings("NullAway.Init")
public class BuildEntity extends PanacheEntityBase {
    private static final SecureRandom RANDOM = new SecureRandom();

    @Id
    public String id;

    /** Orders builds in listings. */
    @org.hibernate.annotations.Generated
    @Column(insertable = false, updatable = false)
    public long number;

    public String name;
    public String version;
    public String variant;

    @Enumerated(EnumType.STRING)
    public BuildState state;

    @Enumerated(EnumType.STRING)
    public Level accept;

    /** It serves nothing, moves no tag and sends no event. */
    public boolean trial;

    /** Its bundle came compiled from another service. In its request, each module's source is its vmfb. */
    public boolean fromExport;

    /** The export that its modules came from. */
    public @Nullable Long exportId;

    public @Nullable String tag;
    public boolean tagMoved;

    @Convert(converter = LabelsColumn.class)
    public Map<String, String> labels;

    public String submittedBy;
    public @Nullable String requestId;
    /** Up to 4 MiB, so it is read only by those who use it. */
    @Basic(fetch = FetchType.LAZY)
    @Convert(converter = RequestColumn.class)
    public BuildRequest request;

    public Instant created;
    public long revision;

    public static class LabelsColumn extends JsonColumn<Map<String, String>> {}

    public static class RequestColumn extends JsonColumn<BuildRequest> {}

    public static String newId() {
        return HexFormat.of().toHexDigits(RANDOM.nextLong()).substring(4);
    }

    public static BuildEntity require(String id) {
        return BuildEntity.<BuildEntity>findByIdOptional(id)
                .orElseThrow(() ->
                        Failure.notFound("No build has the id '" + id + "'. `gfxkiln list` shows the recent ones."));
    }

    /** The build that a bundle can be compiled from again: the one that speaks for it, unless that was an import. */
    public static BuildEntity withSources(BundleEntity bundle) {
        BuildEntity speaker = require(bundle.buildId);
        return !speaker.fromExport
                ? speaker
                : BuildEntity.<BuildEntity>find(
                                "fromExport = false and id in (select buildId from TargetEntity where bundleId = ?1) order by number desc",
                                bundle.id)
                        .firstResultOptional()
                        .orElseThrow(
                                () -> Failure.conflict(
                                        bundle.label()
                                                + " was imported, so this service does not have its sources. Do this where it was built."));
    }

    /** The notification that follows each change of a build. */
    public static String topic(String id) {
        return "build:" + id;
    }

    public List<TargetEntity> targets() {
        return TargetEntity.list("buildId = ?1 order by id", id);
    }

    /** A queued bundle of this build, not yet stored. */
    public BundleEntity newBundle(String chip, String toolchain, String recipeSha256) {
        BundleEntity bundle = new BundleEntity();
        bundle.name = name;
        bundle.version = version;
        bundle.variant = variant;
        bundle.chip = chip;
        bundle.toolchain = toolchain;
        bundle.recipeSha256 = recipeSha256;
        bundle.buildId = id;
        bundle.state = TargetState.QUEUED;
        bundle.mirrored = true;
        bundle.created = created;
        return bundle;
    }

    /** The same for a target. */
    public TargetEntity newTarget(BundleEntity bundle, String module, String askedChip, CompilePlan plan) {
        TargetEntity target = new TargetEntity();
        target.buildId = id;
        target.bundleId = bundle.id;
        target.module = module;
        target.chip = askedChip;
        target.deviceQueue = Capability.device(plan.chip()).name();
        target.toolchain = bundle.toolchain;
        target.plan = plan;
        target.state = TargetState.QUEUED;
        target.since = created;
        return target;
    }
}
