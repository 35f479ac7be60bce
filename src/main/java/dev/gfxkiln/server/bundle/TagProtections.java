package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.TagRules;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.selection.BundleFit;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What admins require of tags, and how far a version is from it. */
@Singleton
public class TagProtections {
    private final Sql sql;
    private final Models models;
    private final Audit audit;

    TagProtections(Sql sql, Models models, Audit audit) {
        this.sql = sql;
        this.models = models;
        this.audit = audit;
    }

    /** @param untimed the chips for which a comparison would settle the slowdown */
    public record Gaps(List<String> all, List<String> untimed) {}

    private record Built(
            long id,
            Chip chip,
            String toolchain,
            TargetState state,
            @Nullable Level level) {}

    /** Those of one model, with those of every model; with null, all. */
    public List<TagRules.Protected> list(@Nullable String name) {
        return sql.list(
                TagRules.Protected.class,
                "SELECT * FROM tag_protection WHERE name IN (coalesce(?, name), ?) ORDER BY name, tag",
                name,
                TagRules.EVERY_MODEL);
    }

    @Transactional
    TagRules.Protected protect(String name, String tag, TagRules asked, String actor) {
        if (!name.equals(TagRules.EVERY_MODEL)) {
            models.lock(models.get(name).name());
        }
        models.requireTagName(name, tag);
        TagRules rules = new TagRules(
                asked.level(),
                asked.chips().stream()
                        .map(chip -> ChipCatalog.standard().parse(chip).id())
                        .distinct()
                        .toList(),
                asked.maxSlowdown());
        sql.update(
                "INSERT INTO tag_protection VALUES (?, ?, ?) ON CONFLICT (name, tag) DO UPDATE SET rules = excluded.rules",
                name,
                tag,
                rules);
        audit.record(actor, "tag.protect", name + ":" + tag, Texts.shortened(rules.describe(), 1000));
        return new TagRules.Protected(name, tag, rules);
    }

    @Transactional
    void remove(String name, String tag, String actor) {
        if (sql.update("DELETE FROM tag_protection WHERE name = ? AND tag = ?", name, tag) == 0) {
            throw Failure.notFound(name + ":" + tag + " has no protection of its own. `gfxkiln protect` lists them.");
        }
        audit.record(actor, "tag.unprotect", name + ":" + tag);
    }

    /** @param current the version to hold its speed against; null for none */
    public Gaps gaps(String name, String tag, String version, @Nullable String current) {
        Gaps gaps = new Gaps(new ArrayList<>(), new ArrayList<>());
        for (TagRules.Protected protection : list(name)) {
            if (protection.tag().equals(tag)) {
                check(
                        protection.rules(),
                        bundles(name, version),
                        current == null || current.equals(version) ? List.of() : bundles(name, current),
                        gaps,
                        name + ":" + current + " " + name + ":" + version);
            }
        }
        return new Gaps(
                gaps.all().stream().distinct().toList(),
                gaps.untimed().stream().distinct().toList());
    }

    private void check(TagRules rules, List<Built> after, List<Built> before, Gaps gaps, String bothVersions) {
        List<Chip> chips = rules.chips().isEmpty()
                ? after.stream().map(Built::chip).distinct().toList()
                : rules.chips().stream().map(ChipCatalog.standard()::parse).toList();
        if (chips.isEmpty()) {
            gaps.all().add("It has no bundle of the default variant.");
        }
        for (Chip chip : chips) {
            Built bundle = fetched(after, chip).orElse(null);
            Level level = bundle == null ? null : bundle.level();
            if (bundle == null || level == null) {
                gaps.all()
                        .add(chip.id() + ": "
                                + (bundle == null
                                        ? "it has no bundle."
                                        : "its bundle is " + bundle.state().word() + "."));
            } else if (rules.level() != null && !level.reaches(rules.level())) {
                gaps.all()
                        .add(chip.id() + ": its bundle for IREE " + bundle.toolchain() + " is " + level.word()
                                + ", not " + rules.level().word() + ".");
            } else if (rules.maxSlowdown() != null) {
                double limit = rules.maxSlowdown();
                fetched(before, chip).filter(old -> old.level() != null).ifPresent(old -> {
                    Optional<Double> slowdown = sql.first(
                            Double.class,
                            "SELECT slowdown FROM bundle_slowdown WHERE old_bundle = ? AND new_bundle = ?",
                            old.id(),
                            bundle.id());
                    if (slowdown.isEmpty()) {
                        gaps.untimed().add(old.chip().id());
                        gaps.all()
                                .add(chip.id() + ": it has not been timed against the tag's version. `gfxkiln compare "
                                        + bothVersions + "` does that on a device, or says why it cannot.");
                    } else if (slowdown.get() > limit) {
                        gaps.all()
                                .add(String.format(
                                        Locale.ROOT,
                                        "%s: it is %.1f%% slower, and the limit is %.1f%%.",
                                        chip.id(),
                                        slowdown.get() * 100,
                                        limit * 100));
                    }
                });
            }
        }
    }

    /** The newest toolchain of the closest chip, among those that are served if there are any. */
    private static Optional<Built> fetched(List<Built> bundles, Chip chip) {
        return BundleFit.closest(
                        bundles.stream()
                                .filter(bundle -> bundle.level() != null)
                                .toList(),
                        Built::chip,
                        chip)
                .or(() -> BundleFit.closest(bundles, Built::chip, chip));
    }

    /** The newest toolchain first. */
    private List<Built> bundles(String name, String version) {
        BundleEntity.flush();
        return sql
                .list(
                        Built.class,
                        "SELECT id, chip, toolchain, state, level FROM bundle WHERE name = ? AND version = ? AND variant = ? AND NOT replaced AND state <> 'CANCELLED' ORDER BY chip",
                        name,
                        version,
                        Names.DEFAULT_VARIANT)
                .stream()
                .sorted((one, other) -> Versions.compare(other.toolchain(), one.toolchain()))
                .toList();
    }
}
