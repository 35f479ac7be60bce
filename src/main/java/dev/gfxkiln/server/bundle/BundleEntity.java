package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.failure.Failure;
import io.quarkus.hibernate.orm.panache.PanacheEntityBase;
import jakarta.persistence.Basic;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The slot (name, version, variant, chip, toolchain), and what fills it. Change it only under its model's lock. */
@Entity
@Table(name = "bundle")
@org.hibernate.annotations.DynamicUpdate
@SuppressWarnings("NullAway.Init")
public class BundleEntity extends PanacheEntityBase {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    public long id;

    public String name;
    public String version;
    public String variant;
    public String chip;
    public String toolchain;

    @Column(name = "recipe_sha256")
    public String recipeSha256;

    public String buildId;

    @Enumerated(EnumType.STRING)
    public TargetState state;

    @Enumerated(EnumType.STRING)
    public @Nullable Level level;

    public @Nullable String reason;
    /** This and the statements may be megabytes, so they are read only by those who use one of them. */
    @Basic(fetch = FetchType.LAZY)
    public @Nullable String manifest;

    @Column(name = "manifest_sha256")
    public @Nullable String manifestSha256;

    /** The statements are stored unsigned and signed as they are served, so that keys can be rotated. */
    @Basic(fetch = FetchType.LAZY)
    public @Nullable String provenance;

    @Basic(fetch = FetchType.LAZY)
    public @Nullable String proof;

    /** The operating systems on which it passed validation, with commas between them. */
    public @Nullable String provedOn;

    public boolean mirrored;
    public boolean replaced;
    public Instant created;

    public static BundleEntity require(long id) {
        return BundleEntity.<BundleEntity>findByIdOptional(id)
                .orElseThrow(() -> Failure.notFound("No bundle has the id " + id + "."));
    }

    public static Optional<BundleEntity> inSlot(
            String name, String version, String variant, String chip, String toolchain) {
        return BundleEntity.<BundleEntity>find(
                        "name = ?1 and version = ?2 and variant = ?3 and chip = ?4 and toolchain = ?5 and replaced = false",
                        name,
                        version,
                        variant,
                        chip,
                        toolchain)
                .firstResultOptional();
    }

    /** Without attestations. */
    public Bundle view() {
        return new Bundle(
                id,
                name,
                version,
                variant,
                chip,
                toolchain,
                state,
                level,
                manifestSha256,
                reason,
                buildId,
                created,
                List.of());
    }

    /** For people. */
    public String label() {
        return name + ":" + version + (variant.equals(Names.DEFAULT_VARIANT) ? "" : " (" + variant + ")") + " for "
                + chip + " on IREE " + toolchain;
    }

    public Map<String, String> objectMetadata() {
        return Map.of("model", name, "version", version, "variant", variant, "chip", chip, "toolchain", toolchain);
    }
}
