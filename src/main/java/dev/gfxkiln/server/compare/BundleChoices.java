package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.compare.UpgradeRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.server.bundle.Models;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the bundles that an upgrade or a comparison is about. */
@Singleton
class BundleChoices {
    private static final Pattern REFERENCE = Pattern.compile("([^:/@]+)(?::([^:/@]+))?(?:/([^:/@]+))?(?:@([^:/@]+))?");

    /** What a fetch with no runtime would get, and else the latest try. */
    private static final Comparator<Found> PREFERENCE = Comparator.<Found, Boolean>comparing(
                    found -> found.state().servable() || found.state() == TargetState.REVOKED)
            .thenComparing(Found::toolchain, Versions::compare);

    private final Sql sql;
    private final Models models;

    BundleChoices(Sql sql, Models models) {
        this.sql = sql;
        this.models = models;
    }

    record Found(
            long id, String name, String version, String variant, Chip chip, String toolchain, TargetState state) {}

    /** @param label the reference with its tag settled */
    record Side(String label, List<Found> bundles) {}

    private record Version(String name, String version) {}

    /** A revoked bundle is left out, since its sources may be at fault. So is an imported one, which has none. */
    List<Found> toUpgrade(UpgradeRequest request) {
        List<Version> versions = request.names().isEmpty()
                ? sql.list(Version.class, "SELECT DISTINCT name, version FROM tag ORDER BY name, version")
                : request.names().stream()
                        .flatMap(name -> named(name.strip()).stream())
                        .distinct()
                        .toList();
        List<Found> found = versions.stream()
                .flatMap(version -> bundles(version, request.from(), request.chips()).stream())
                .filter(bundle -> bundle.state() != TargetState.REVOKED)
                .filter(bundle -> sql.exists(
                        "SELECT 1 FROM target JOIN build ON build.id = build_id WHERE bundle_id = ? AND NOT from_export",
                        bundle.id()))
                .toList();
        if (found.isEmpty()) {
            throw Failure.notFound(
                    versions.isEmpty()
                            ? "No model has a tag, so there is nothing to upgrade. --name takes a model that has none."
                            : "None of those models has a bundle that matches. `gfxkiln list bundles` shows them.");
        }
        return found;
    }

    Side side(String reference, List<String> chips) {
        Matcher parts = REFERENCE.matcher(reference.strip());
        if (!parts.matches()) {
            throw Failure.badInput(
                    "'" + reference
                            + "' does not name bundles. Write NAME[:VERSION][/VARIANT][@TOOLCHAIN], such as minilm:prod or minilm:2/tuned.");
        }
        String name = parts.group(1);
        String version = models.settle(name, requireNonNullElse(parts.group(2), Names.LATEST));
        String variant = requireNonNullElse(parts.group(3), Names.DEFAULT_VARIANT);
        List<Found> found = bundles(new Version(name, version), parts.group(4), List.of()).stream()
                .filter(bundle -> bundle.variant().equals(variant))
                .toList();
        if (found.isEmpty()) {
            throw Failure.notFound(
                    reference + " has no bundle. `gfxkiln list bundles --name " + name + "` shows those of the model.");
        }
        return new Side(
                name + ":" + version + (parts.group(3) == null ? "" : "/" + variant)
                        + (parts.group(4) == null ? "" : "@" + parts.group(4)),
                found.stream().filter(onChips(chips)).toList());
    }

    /** A model's tagged versions or, if it has none, its newest. */
    private List<Version> named(String filter) {
        String[] parts = filter.split(":", 2);
        if (parts.length == 2 && !parts[0].contains("*")) {
            return List.of(new Version(parts[0], models.settle(parts[0], parts[1])));
        }
        String like = parts[0].replaceAll("[\\\\%_]", "\\\\$0").replace('*', '%');
        List<Version> found = parts.length == 2
                ? sql.list(
                        Version.class,
                        "SELECT name, version FROM tag WHERE name LIKE ? AND tag = ? ORDER BY name",
                        like,
                        parts[1])
                : sql.list(Version.class, """
                        SELECT name, version FROM tag WHERE name LIKE ? UNION (
                          SELECT DISTINCT ON (name) name, version FROM model_version JOIN version_order USING (name, version)
                          WHERE name LIKE ? AND name NOT IN (SELECT name FROM tag) ORDER BY name, number DESC)
                        ORDER BY name, version\
                        """, like, like);
        if (found.isEmpty()) {
            throw Failure.notFound("No model matches '" + filter + "'."
                    + Nearest.hint(filter, sql.strings("SELECT name FROM model LIMIT 5000")));
        }
        return found;
    }

    /** One for each variant and chip. */
    private List<Found> bundles(Version version, @Nullable String toolchain, List<String> chips) {
        return List.copyOf(sql
                .list(
                        Found.class,
                        "SELECT id, name, version, variant, chip, toolchain, state FROM bundle WHERE name = ? AND version = ? AND NOT replaced AND state <> 'CANCELLED' ORDER BY variant, chip",
                        version.name(),
                        version.version())
                .stream()
                .filter(onChips(chips))
                .filter(bundle -> toolchain == null || toolchain.strip().equals(bundle.toolchain()))
                .collect(Collectors.toMap(
                        bundle -> List.of(bundle.variant(), bundle.chip()),
                        bundle -> bundle,
                        BinaryOperator.maxBy(PREFERENCE),
                        LinkedHashMap::new))
                .values());
    }

    private static Predicate<Found> onChips(List<String> typed) {
        List<Chip> chips = typed.stream().map(ChipCatalog.standard()::parse).toList();
        return bundle -> chips.isEmpty() || chips.stream().anyMatch(chip -> chip.includes(bundle.chip()));
    }
}
