package dev.gfxkiln.server.pipeline;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.TagOutcome;
import dev.gfxkiln.server.bundle.Tags;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.state.BuildEntity;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** Decides, once for each build, whether it moves its tag, and keeps the outcome. */
@Singleton
public class BuildTags {
    private final Sql sql;
    private final Tags tags;

    BuildTags(Sql sql, Tags tags) {
        this.sql = sql;
        this.tags = tags;
    }

    public Optional<TagOutcome> outcome(String buildId) {
        return sql.first(TagOutcome.class, "SELECT tag_outcome FROM build WHERE id = ?", buildId);
    }

    /** A build that will never move its tag says so at once, and not only when its targets have {@code earned} the move. */
    void settle(BuildPass pass, boolean earned) {
        BuildEntity build = pass.build();
        undecided(build).ifPresent(tag -> {
            boolean chosen = pass.request().tag() != null;
            Tags.Move move =
                    new Tags.Move(build.name, tag, build.version, build.created, chosen, build.submittedBy, build.id);
            Optional<String> objection = objection(build, move);
            if (objection.isPresent()) {
                stay(build, tag, objection.get(), List.of());
            } else if (earned) {
                List<String> gaps = tags.gaps(move);
                build.tagMoved = gaps.isEmpty();
                if (gaps.isEmpty()) {
                    keep(build, tags.move(move));
                } else {
                    stay(build, tag, Tags.fallsShort(build.version), gaps);
                }
            }
        });
    }

    /** Its held targets may still be proved by another build's validation, which must not promote them. */
    public void cancel(BuildEntity build) {
        undecided(build).ifPresent(tag -> stay(build, tag, "the build was cancelled", List.of()));
    }

    /** Has a tag that stayed decided again, by the same rules. */
    public void retry(BuildEntity build) {
        sql.update("UPDATE build SET tag_outcome = NULL WHERE id = ? AND NOT tag_moved", build.id);
    }

    private Optional<String> undecided(BuildEntity build) {
        return Optional.ofNullable(build.tag)
                .filter(tag -> !build.tagMoved && outcome(build.id).isEmpty());
    }

    private Optional<String> objection(BuildEntity build, Tags.Move move) {
        if (tags.versionOf(build.name, move.tag()).equals(Optional.of(build.version))) {
            return Optional.empty();
        }
        if (!move.chosen() && !build.variant.equals(Names.DEFAULT_VARIANT)) {
            return Optional.of("only a build of the default variant moves it without --tag");
        }
        return tags.objection(move);
    }

    private void stay(BuildEntity build, String tag, String why, List<String> gaps) {
        String current = tags.versionOf(build.name, tag).orElse(null);
        keep(build, new TagOutcome(tag, build.version, current, why, List.of(), gaps));
    }

    private void keep(BuildEntity build, TagOutcome outcome) {
        sql.update("UPDATE build SET tag_outcome = ? WHERE id = ?", outcome, build.id);
    }
}
