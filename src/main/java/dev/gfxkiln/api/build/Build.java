package dev.gfxkiln.api.build;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.TagOutcome;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A build as it stands.
 *
 * @param trial it only shows what would happen, and serves nothing
 * @param export the id of the export that its modules came from, if any
 * @param tag the tag that moves once every target reaches {@code accept}; null when none does
 * @param tagOutcome null until the tag has moved or is known to stay, and in listings
 * @param revision grows with every change
 * @param targets empty in listings
 */
public record Build(
        String id,
        String name,
        String version,
        String variant,
        BuildState state,
        boolean trial,
        @Nullable Long export,
        Level accept,
        @Nullable String tag,
        boolean tagMoved,
        @Nullable TagOutcome tagOutcome,
        Map<String, String> labels,
        String submittedBy,
        Instant created,
        long revision,
        List<Target> targets) {
    /** What to say after a retry, if a target is rejected. */
    public Optional<String> standingRejection() {
        return targets.stream()
                .filter(target -> target.state() == TargetState.REJECTED)
                .findFirst()
                .map(
                        target -> "The rejection on " + target.chip()
                                + " stands: the same bytes are not run again. An admin can lift it with `gfxkiln revoke --lift`.");
    }
}
