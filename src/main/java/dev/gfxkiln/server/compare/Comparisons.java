package dev.gfxkiln.server.compare;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.CompareRequest;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.UpgradeRequest;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.selection.BundleFit;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.profile.Planner;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts, stops and resumes upgrades and comparisons. Call each outside a transaction. */
@Singleton
public class Comparisons {
    static final String TOPIC = "comparisons";

    /** A report is read whole. */
    private static final int MAX_TARGETS = 5000;

    private final Sql sql;
    private final BundleChoices choices;
    private final ComparisonReports reports;
    private final PairStages stages;
    private final Planner planner;
    private final Blobs blobs;
    private final Notifications notifications;
    private final Audit audit;

    Comparisons(
            Sql sql,
            BundleChoices choices,
            ComparisonReports reports,
            PairStages stages,
            Planner planner,
            Blobs blobs,
            Notifications notifications,
            Audit audit) {
        this.sql = sql;
        this.choices = choices;
        this.reports = reports;
        this.stages = stages;
        this.planner = planner;
        this.blobs = blobs;
        this.notifications = notifications;
        this.audit = audit;
    }

    /** Returns its id. An equal upgrade that has not ended is joined, and resumed if it was stopped. */
    public long upgrade(UpgradeRequest request, String actor) {
        request.attachments().forEach(blobs::require);
        planner.checkChange(request.toolchain(), request.profile(), request.profileYaml(), request.attachments());
        return sql.transaction(() -> {
            sql.lock(TOPIC);
            Optional<Long> unfinished = sql.first(
                    Long.class,
                    "SELECT id FROM comparison WHERE state <> 'DONE' AND upgrade = ? ORDER BY id DESC",
                    Json.write(request));
            if (unfinished.isPresent()) {
                resume(unfinished.get(), actor);
                return unfinished.get();
            }
            List<BundleChoices.Found> bundles = choices.toUpgrade(request);
            requireWithinLimit(bundles);
            String title = Stream.of(
                            Stream.ofNullable(request.toolchain()).map(version -> "IREE " + version),
                            Stream.ofNullable(request.profile()).map(name -> "the profile " + name),
                            Stream.ofNullable(request.profileYaml()).map(text -> "a profile file"))
                    .flatMap(Function.identity())
                    .collect(joining(" and ", "Upgrade to ", ""));
            long id = create(title, request, actor);
            blobs.retain(BlobOwner.COMPARISON, id, request.attachments());
            bundles.forEach(bundle -> addPair(id, bundle, bundle.id(), null));
            return id;
        });
    }

    /** Each chip of the old side is held against the bundle of the new side that would serve it. */
    public long compare(CompareRequest request, String actor) {
        BundleChoices.Side before = choices.side(request.before(), request.chips());
        BundleChoices.Side after = choices.side(request.after(), List.of());
        if (before.bundles().isEmpty()) {
            throw Failure.notFound(before.label() + " has no bundle for " + String.join(", ", request.chips()) + ".");
        }
        return sql.transaction(() -> {
            long id = create(before.label() + " against " + after.label(), null, actor);
            List<BundleChoices.Found> unmatched =
                    new ArrayList<>(request.chips().isEmpty() ? after.bundles() : List.of());
            for (BundleChoices.Found old : before.bundles()) {
                Optional<BundleChoices.Found> match =
                        BundleFit.closest(after.bundles(), BundleChoices.Found::chip, old.chip());
                match.ifPresent(unmatched::remove);
                addPair(id, old, old.id(), match.map(BundleChoices.Found::id).orElse(null));
            }
            unmatched.forEach(added -> addPair(id, added, null, added.id()));
            return id;
        });
    }

    /** What is done stays, and what is under way begins again at a resume, from the cache. */
    public void stop(long id, String actor) {
        sql.inTransaction(() -> {
            if (reports.lock(id).state() == ComparisonReport.State.RUNNING) {
                sql.update("UPDATE comparison SET state = 'STOPPED' WHERE id = ?", id);
                audit.record(actor, "comparison.stop", String.valueOf(id));
            }
        });
        reports.pairs(id, BundlePair.State.BUILDING, BundlePair.State.TIMING).forEach(stages::reset);
    }

    /** Goes on with a stopped one, and tries the inconclusive bundles of one that has ended again. */
    public void resume(long id, String actor) {
        sql.inTransaction(() -> {
            if (reports.lock(id).state() == ComparisonReport.State.DONE) {
                reports.pairs(id, BundlePair.State.DONE).stream()
                        .filter(pair ->
                                pair.changes().stream().anyMatch(target -> target.change() == Change.INCONCLUSIVE))
                        .forEach(pair -> sql.update(
                                "UPDATE bundle_pair SET state = 'PLANNED', round = round + 1, race_id = NULL, changes = '[]' WHERE id = ?",
                                pair.id()));
            }
            if (sql.update("UPDATE comparison SET state = 'RUNNING' WHERE id = ? AND state <> 'RUNNING'", id) > 0) {
                audit.record(actor, "comparison.resume", String.valueOf(id));
                notifications.publish(TOPIC);
            }
        });
    }

    private void requireWithinLimit(List<BundleChoices.Found> bundles) {
        long targets = sql.number(
                "SELECT count(*) FROM bundle JOIN target ON bundle_id = bundle.id AND target.build_id = bundle.build_id WHERE bundle.id = ANY (?::bigint[])",
                bundles.stream().map(BundleChoices.Found::id).toList());
        if (targets > MAX_TARGETS) {
            throw Failure.tooLarge("The upgrade has " + targets + " targets, and the limit is " + MAX_TARGETS
                    + ". Split it with --name or --chip.");
        }
    }

    private long create(String title, @Nullable UpgradeRequest upgrade, String actor) {
        long id = sql.number(
                "INSERT INTO comparison (title, upgrade, token, state) VALUES (?, ?, ?, 'RUNNING') RETURNING id",
                title,
                upgrade == null ? null : Json.write(upgrade),
                actor);
        audit.record(actor, "comparison.start", String.valueOf(id), title);
        notifications.publish(TOPIC);
        return id;
    }

    private void addPair(
            long comparison, BundleChoices.Found named, @Nullable Long oldBundle, @Nullable Long newBundle) {
        sql.update(
                "INSERT INTO bundle_pair (comparison_id, name, version, variant, chip, old_bundle, new_bundle) VALUES (?, ?, ?, ?, ?, ?::bigint, ?::bigint)",
                comparison,
                named.name(),
                named.version(),
                named.variant(),
                named.chip().id(),
                oldBundle,
                newBundle);
    }
}
