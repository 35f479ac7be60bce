package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Page;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TagOutcome;
import dev.gfxkiln.api.bundle.TaggedModel;
import dev.gfxkiln.api.event.Event;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.event.Outbox;
import dev.gfxkiln.server.http.Paging;
import jakarta.inject.Singleton;
import jakarta.transaction.Transactional;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The only way that a tag moves. Each move is audited and announced. Use it under the model's lock. */
@Singleton
public class Tags {
    private static final List<TargetState> SERVABLE =
            Stream.of(TargetState.values()).filter(TargetState::servable).toList();

    private final Sql sql;
    private final Models models;
    private final Outbox outbox;
    private final Audit audit;
    private final TagProtections protections;

    Tags(Sql sql, Models models, Outbox outbox, Audit audit, TagProtections protections) {
        this.sql = sql;
        this.models = models;
        this.outbox = outbox;
        this.audit = audit;
        this.protections = protections;
    }

    /**
     * A request to point a tag at a version.
     *
     * @param chosen whether somebody named the tag, which a build without {@code --tag} does not
     * @param buildId null when it is moved by hand
     */
    public record Move(
            String name,
            String tag,
            String version,
            Instant asked,
            boolean chosen,
            String actor,
            @Nullable String buildId) {}

    public Optional<String> versionOf(String name, String tag) {
        return sql.first(String.class, "SELECT version FROM tag WHERE name = ? AND tag = ?", name, tag);
    }

    /** Why a build may not make this move, as a clause. Waiting never ends an objection. */
    public Optional<String> objection(Move move) {
        if (models.isVersion(move.name(), move.tag())) {
            return Optional.of("'" + move.tag() + "' has become a version");
        }
        // Among builds that name no tag the newer version wins, whichever of them was asked for last.
        String later = move.chosen() ? "asked > ?" : "chosen > ?";
        if (sql.exists(
                "SELECT 1 FROM tag WHERE name = ? AND tag = ? AND " + later, move.name(), move.tag(), move.asked())) {
            return Optional.of("a person or a later build has set it since this build was submitted");
        }
        // Held against the newest that it ever pointed to, so that building again does not undo a rollback.
        if (!move.chosen()
                && sql.exists(
                        "SELECT 1 FROM tag WHERE name = ? AND tag = ? AND newest >= ?",
                        move.name(),
                        move.tag(),
                        number(move))) {
            return Optional.of("it has already been at " + move.version() + " or at a newer version. `gfxkiln tag "
                    + move.name() + ":" + move.version() + " " + move.tag() + "` moves it all the same");
        }
        return Optional.empty();
    }

    /** What a protected tag requires of this move and does not get. */
    public List<String> gaps(Move move) {
        String current = versionOf(move.name(), move.tag()).orElse(null);
        return move.version().equals(current)
                ? List.of()
                : protections
                        .gaps(move.name(), move.tag(), move.version(), current)
                        .all();
    }

    /** Newest first. */
    public Page<TagMove> history(String name, String tag, Paging paging) {
        requireTag(name, tag);
        return paging.page(
                sql.list(
                        TagMove.class,
                        "SELECT * FROM tag_move WHERE name = ? AND tag = ? AND id < ? ORDER BY id DESC LIMIT ?",
                        name,
                        tag,
                        paging.before(),
                        paging.fetch()),
                TagMove::id,
                entry -> entry);
    }

    /** The move that a rollback would undo: the latest that is no rollback itself, and still stands. */
    public Optional<TagMove> undoable(String name, String tag) {
        return sql.first(
                        TagMove.class,
                        "SELECT * FROM tag_move WHERE name = ? AND tag = ? AND NOT rollback AND NOT undone ORDER BY id DESC LIMIT 1",
                        name,
                        tag)
                .filter(entry -> entry.previous() != null);
    }

    /** A build's move. It must have no {@link #gaps}. */
    public TagOutcome move(Move move) {
        return move(move, null, List.of(), false);
    }

    private TagOutcome move(Move move, @Nullable String reason, List<String> forcedPast, boolean rollback) {
        String previous = versionOf(move.name(), move.tag()).orElse(null);
        sql.update(
                """
                INSERT INTO tag (name, tag, version, asked, chosen, newest) VALUES (?, ?, ?, ?, ?::timestamptz, ?)
                ON CONFLICT (name, tag) DO UPDATE SET version = excluded.version, asked = greatest(tag.asked, excluded.asked),
                    chosen = greatest(tag.chosen, excluded.chosen), newest = greatest(tag.newest, excluded.newest)\
                """,
                move.name(),
                move.tag(),
                move.version(),
                move.asked(),
                move.chosen() ? move.asked() : null,
                number(move));
        boolean changes = !move.version().equals(previous);
        List<TagOutcome.Unserved> unserved = changes && previous != null
                ? UnservedChips.between(offers(move.name(), previous), offers(move.name(), move.version()))
                : List.of();
        // Setting a tag by hand to where it is still holds back the builds that are under way.
        if (changes || move.buildId() == null) {
            audit.record(
                    move.actor(),
                    forcedPast.isEmpty() ? "tag.move" : "tag.force",
                    move.name() + ":" + move.tag() + " to " + move.version()
                            + (previous == null ? "" : " from " + previous)
                            + (move.buildId() == null ? "" : " by build " + move.buildId()),
                    reason);
        }
        if (changes) {
            sql.update(
                    "INSERT INTO tag_move (name, tag, version, previous, actor, build_id, reason, gaps, rollback) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    move.name(),
                    move.tag(),
                    move.version(),
                    previous,
                    move.actor(),
                    move.buildId(),
                    reason,
                    forcedPast,
                    rollback);
            outbox.add(
                    requireNonNullElse(move.buildId(), move.name()),
                    new Event.TagMoved(move.name(), move.tag(), move.version(), move.buildId(), previous, unserved));
        }
        return new TagOutcome(move.tag(), move.version(), previous, null, unserved, List.of());
    }

    @Transactional
    public TaggedModel moveByHand(String name, String tag, TagMove.Request request, Token actor) {
        models.lock(name);
        String version = models.settle(name, request.version());
        models.requireTagName(name, tag);
        return byHand(name, tag, new TagMove.Request(version, request.force(), request.reason()), actor, false);
    }

    /** Undoes the tag's latest move, and at the next call the one before that. */
    @Transactional
    public TaggedModel rollBack(String name, String tag, TagMove.Rollback request, Token actor) {
        models.lock(name);
        String current = requireTag(name, tag);
        if (request.from() != null && !request.from().equals(current)) {
            throw Failure.conflict(name + ":" + tag + " has moved from " + request.from() + " to " + current
                    + " meanwhile, so it was not rolled back.");
        }
        TagMove undone = undoable(name, tag)
                .orElseThrow(() -> Failure.conflict(name + ":" + tag + " is at " + current
                        + ", and its history has no earlier version. `gfxkiln tag` moves it to any."));
        sql.update("UPDATE tag_move SET undone = true WHERE id = ?", undone.id());
        return byHand(
                name,
                tag,
                new TagMove.Request(requireNonNull(undone.previous()), request.force(), request.reason()),
                actor,
                true);
    }

    private TaggedModel byHand(String name, String tag, TagMove.Request request, Token actor, boolean rollback) {
        String version = request.version();
        if (request.force()) {
            actor.requireAny(List.of(Role.ADMIN));
            if (request.reason() == null || request.reason().isBlank()) {
                throw Failure.badInput("A forced move needs a --reason, which goes into the tag's history.");
            }
        }
        if (offers(name, version).isEmpty()) {
            throw Failure.conflict(name + ":" + version + " has no bundle that can be served, so the tag '" + tag
                    + "' was not moved.");
        }
        String current = versionOf(name, tag).orElse(null);
        // A rollback is wanted at once, and goes to a speed that the tag has served before.
        TagProtections.Gaps gaps = version.equals(current)
                ? new TagProtections.Gaps(List.of(), List.of())
                : protections.gaps(name, tag, version, rollback ? null : current);
        if (!gaps.all().isEmpty() && !request.force()) {
            throw Failure.conflict(new TagOutcome(tag, version, current, fallsShort(version), List.of(), gaps.all())
                                    .describe(name)
                            + "\nAn admin can move it all the same with --force --reason TEXT.")
                    .with("gaps", gaps.all())
                    .with("untimed", gaps.untimed());
        }
        TagOutcome outcome = move(
                new Move(name, tag, version, sql.now(), true, actor.name(), null),
                request.reason(),
                gaps.all(),
                rollback);
        return new TaggedModel(name, models.get(name).tags(), outcome);
    }

    /** Why a protected tag stays, as a clause. */
    public static String fallsShort(String version) {
        return "it is protected, and " + version + " falls short";
    }

    /** Returns its version. */
    private String requireTag(String name, String tag) {
        Map<String, String> tags = models.get(name).tags();
        return Optional.ofNullable(tags.get(tag))
                .orElseThrow(
                        () -> Failure.notFound(name + " has no tag '" + tag + "'." + Nearest.hint(tag, tags.keySet())));
    }

    private long number(Move move) {
        return sql.number(
                "SELECT number FROM version_order WHERE name = ? AND version = ?", move.name(), move.version());
    }

    private List<UnservedChips.Offer> offers(String name, String version) {
        // The bundles that earn a move change in the same transaction.
        BundleEntity.flush();
        return sql.list(
                UnservedChips.Offer.class,
                "SELECT chip, variant, toolchain, level FROM bundle WHERE name = ? AND version = ? AND NOT replaced AND"
                        + " state = ANY (?) ORDER BY variant, chip, toolchain",
                name,
                version,
                SERVABLE);
    }
}
