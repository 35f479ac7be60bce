package dev.gfxkiln.server.build;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.server.pipeline.BuildTags;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import dev.gfxkiln.server.state.Transitions;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Stops a build's work, and withdraws nothing that can be fetched. Use it under the model's lock. */
@Singleton
class Cancellation {

    private final Transitions transitions;
    private final BuildTags tags;
    private final Offers offers;
    private final TargetWakeups wakeups;

    Cancellation(Transitions transitions, BuildTags tags, Offers offers, TargetWakeups wakeups) {
        this.offers = offers;
        this.wakeups = wakeups;

        this.transitions = transitions;
        this.tags = tags;
    }

    /** The reconciler then lets the tasks go. One that another build shares goes on. */
    void cancel(BuildEntity build) {
        List<TargetEntity> targets = build.targets();
        Set<Long> incomplete = targets.stream()
                .filter(target -> !target.state.servable())
                .map(target -> target.bundleId)
                .collect(Collectors.toSet());
        List<TargetEntity> unfinished = targets.stream()
                .filter(target -> (!target.state.lost() && target.state != TargetState.PUBLISHED)
                        || target.state == TargetState.REJECTED)
                .toList();
        for (TargetEntity target : unfinished) {
            target.repairing = null;
            if (target.state == TargetState.REJECTED) {
                // It may wait for a real GPU to overrule a software device.
                target.stopped = true;
            } else if (incomplete.contains(target.bundleId)) {
                transitions.move(build, target, TargetState.CANCELLED);
            } else {
                target.stopped = true;
                transitions.move(build, target, TargetState.HELD);
            }
        }
        tags.cancel(build);
        targets.forEach(target -> target.awaitsOffers = false);
        offers.stop(build.id).forEach(this::cancelTrial);
    }

    /** A trial has the name of the build that it is for, and so the same lock. */
    void cancelTrial(String id) {
        cancel(BuildEntity.require(id));
        wakeups.build(id);
    }

    /** Undoes what a cancel did to all but the cancelled targets, which start again as failed ones do. */
    void resume(BuildEntity build) {
        build.targets().forEach(target -> target.stopped = false);
        tags.retry(build);
        offers.stop(build.id).forEach(this::cancelTrial);
        offers.forget(build.id);
    }
}
