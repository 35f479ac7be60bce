package dev.gfxkiln.server.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.Transitions;
import jakarta.inject.Singleton;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Derives a build's state from its targets', and moves its tag when they have earned it. */
@Singleton
public class BuildProgress {
    /** The cause of a target that is revoked only because its bundle is. */
    public static final String REVOKED_WITH_BUNDLE = "revoked";

    private final Tasks tasks;
    private final Waits waits;
    private final BuildTags tags;
    private final Transitions transitions;
    private final Notifications notifications;

    BuildProgress(Tasks tasks, Waits waits, BuildTags tags, Transitions transitions, Notifications notifications) {
        this.tasks = tasks;
        this.waits = waits;
        this.tags = tags;
        this.transitions = transitions;
        this.notifications = notifications;
    }

    void settle(BuildPass pass, List<TargetEntity> targets) {
        BuildEntity build = pass.build();
        Map<Long, Task> current = currentTasks(targets);
        BuildStanding standing = BuildStanding.of(
                build.state,
                build.accept,
                targets.stream()
                        .map(target -> new BuildStanding.Part(
                                target.state,
                                target.level,
                                target.stopped,
                                prospect(pass.capacity(), target, current.get(target.id))))
                        .toList());
        tags.settle(pass, standing.earnedTag());
        transitions.move(build, standing.state());
        build.revision++;
        notifications.publish(BuildEntity.topic(build.id));
    }

    void revoke(BuildEntity build, TargetEntity target, BundleEntity bundle) {
        target.diagnosis = Diagnosis.of(
                REVOKED_WITH_BUNDLE,
                Owner.UNKNOWN,
                bundle.label() + " is revoked: " + bundle.reason,
                "Build another version, or have an admin run `gfxkiln revoke --lift`.");
        transitions.move(build, target, TargetState.REVOKED);
    }

    /** By the ids of the targets that wait, the task that each waits for. */
    public Map<Long, Task> currentTasks(List<TargetEntity> targets) {
        Set<TargetState> waiting = EnumSet.of(TargetState.QUEUED, TargetState.HELD, TargetState.REJECTED);
        Map<Long, Long> taskIds = new HashMap<>();
        waits
                .of(targets.stream()
                        .filter(target -> waiting.contains(target.state))
                        .map(target -> target.id)
                        .toList())
                .stream()
                .filter(wait -> wait.interest() != Waits.Interest.PAST)
                .forEach(wait -> taskIds.put(wait.waiter(), wait.taskId()));
        Map<Long, Task> byId = tasks.get(taskIds.values());
        return Maps.transformValues(taskIds, id -> requireNonNull(byId.get(id)));
    }

    public static Capacity.Outlook heldOutlook(Capacity capacity, TargetEntity target, @Nullable Task current) {
        if (target.stopped) {
            return new Capacity.Outlook(Capacity.Prospect.NONE, "`gfxkiln retry`, since its build was cancelled");
        }
        return current != null && !current.onDevice()
                ? capacity.forReference(current)
                : capacity.forValidation(target.deviceQueue, current);
    }

    private static Capacity.Prospect prospect(Capacity capacity, TargetEntity target, @Nullable Task current) {
        if (target.awaitsOffers) {
            return Capacity.Prospect.ONLINE;
        }
        return switch (target.state) {
            case QUEUED, COMPILING, VALIDATING -> Capacity.Prospect.ONLINE;
            case HELD -> heldOutlook(capacity, target, current).prospect();
            // A verdict that is on its way may overrule the one that rejected it.
            case REJECTED ->
                current != null && current.state().pending()
                        ? heldOutlook(capacity, target, current).prospect()
                        : Capacity.Prospect.NONE;
            case PUBLISHED, FAILED, REVOKED, CANCELLED -> Capacity.Prospect.NONE;
        };
    }
}
