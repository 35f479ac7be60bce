package dev.gfxkiln.server.dashboard;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildState;
import java.util.List;

/** What a build is called on a page. The API says {@code failed} of every build that has lost a target, however it did. */
public record BuildLabel(String word) {
    private static final List<TargetState> GRAVEST_FIRST =
            List.of(TargetState.FAILED, TargetState.REJECTED, TargetState.REVOKED, TargetState.CANCELLED);

    /** @param stopped it was cancelled while a target was held */
    static BuildLabel of(BuildState state, List<TargetState> targets, boolean stopped) {
        if (state == BuildState.HELD && stopped) {
            return new BuildLabel(TargetState.CANCELLED.word());
        }
        return new BuildLabel(GRAVEST_FIRST.stream()
                .filter(lost -> state == BuildState.FAILED && targets.contains(lost))
                .findFirst()
                .map(TargetState::word)
                .orElse(state.word()));
    }
}
