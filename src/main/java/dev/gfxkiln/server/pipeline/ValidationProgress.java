package dev.gfxkiln.server.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.check.CheckPlan;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.ReferenceStep;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.verdict.Artifact;
import dev.gfxkiln.server.verdict.CheckHistory;
import dev.gfxkiln.server.verdict.FindingStore;
import dev.gfxkiln.server.verdict.ValidationPolicy;
import dev.gfxkiln.server.verdict.Verdict;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Has a compiled target validated, and moves it as its {@link Verdict} says. */
@Singleton
class ValidationProgress {
    private final Tasks tasks;
    private final Transitions transitions;
    private final Blobs blobs;
    private final Speeds speeds;
    private final ModelSources sources;
    private final Inspector inspector;
    private final FindingStore findings;
    private final Repairs repairs;

    ValidationProgress(
            Tasks tasks,
            Transitions transitions,
            Blobs blobs,
            Speeds speeds,
            ModelSources sources,
            Inspector inspector,
            FindingStore findings,
            Repairs repairs) {
        this.repairs = repairs;
        this.tasks = tasks;
        this.transitions = transitions;
        this.blobs = blobs;
        this.speeds = speeds;
        this.sources = sources;
        this.inspector = inspector;
        this.findings = findings;
    }

    void advance(BuildPass pass, TargetEntity target, BundleEntity bundle, Follower follower) {
        Artifact artifact = Artifact.of(target.vmfb(), target.weightsIn(pass.request()));
        // The findings are read after the task, so that they hold those of the verdict that was seen.
        Task task = follower.inAnyState(TargetEntity.VALIDATE).orElse(null);
        CheckHistory history = findings.of(artifact);
        if (!target.stopped && needsNewValidation(target, follower, history)) {
            task = ask(pass, target, follower, history).orElse(null);
            history = findings.of(artifact);
        }
        Evidence evidence = task == null ? null : ValidationPolicy.inForce(task);
        // A rejection that still waits for a real GPU is not the verdict that would end a cancelled target's wait.
        if (task != null && evidence != null && (evidence.diagnosis() == null || task.state() == TaskState.DONE)) {
            target.stopped = false;
        }
        Verdict verdict = Verdict.of(
                new Verdict.Subject(
                        target.state == TargetState.PUBLISHED ? target.level : null,
                        bundle.level == Level.VERIFIED,
                        !target.moduleIn(pass.request()).checks().isEmpty()),
                task,
                history);
        if (verdict.needsRealDevice() && task != null) {
            tasks.avoid(task.id(), Task.SOFTWARE_DEVICES);
        }
        boolean undecided = target.state != TargetState.REJECTED || target.repairing != null;
        target.repairing = null;
        target.onProbation = verdict.action() == Verdict.Action.HOLD
                && bundle.manifest == null
                && pass.capacity().forValidation(target.deviceQueue, task).prospect() == Capacity.Prospect.ONLINE
                && repairs.mayReplace(pass, target, bundle);
        if (undecided
                && verdict.action() == Verdict.Action.REJECT
                && evidence != null
                && Repairs.showsWrongNumbers(evidence)
                && repair(pass, target, bundle, follower, requireNonNull(task), requireNonNull(verdict.why()))) {
            return;
        }
        switch (verdict.action()) {
            case HOLD ->
                hold(pass, target, !target.stopped && task != null && task.state() == TaskState.RUNNING, verdict.why());
            case PUBLISH -> publish(pass, target, requireNonNull(evidence));
            case KEEP -> {}
            case REJECT, REVOKE -> {
                String worker = evidence != null && evidence.diagnosis() != null ? evidence.worker() : null;
                if (worker != null && target.state == TargetState.HELD) {
                    transitions.move(pass.build(), target, TargetState.VALIDATING);
                }
                TargetState state =
                        verdict.action() == Verdict.Action.REVOKE ? TargetState.REVOKED : TargetState.REJECTED;
                lose(pass, target, state, requireNonNull(verdict.why()), worker);
            }
        }
    }

    /** Whether a remedy has given right numbers. The target then starts again, and finds its work in the cache. */
    private boolean repair(
            BuildPass pass, TargetEntity target, BundleEntity bundle, Follower follower, Task missed, Diagnosis why) {
        Answer<Repair> answer = repairs.mayReplace(pass, target, bundle)
                ? repairs.ofNumbers(pass, target, follower, (Job.Validate) tasks.job(missed.id()), why)
                : new Answer.Failed<>(why);
        if (answer instanceof Answer.Failed) {
            repairs.giveUp(pass, target, why);
        } else if (answer instanceof Answer.Done) {
            follower.retire(TargetEntity.VALIDATE);
            target.compiled = null;
            target.level = null;
            target.diagnosis = null;
            transitions.move(pass.build(), target, TargetState.COMPILING);
        }
        return answer instanceof Answer.Done;
    }

    /** It has none, or one with a guessed check that an admin has lifted since. */
    private static boolean needsNewValidation(TargetEntity target, Follower follower, CheckHistory history) {
        if (!history.entries().isEmpty()
                && target.state != TargetState.PUBLISHED
                && target.checks != null
                && target.checks.stream()
                        .anyMatch(check -> history.lifter(check).isPresent())) {
            follower.forget(TargetEntity.VALIDATE);
        }
        return follower.task(TargetEntity.VALIDATE).isEmpty();
    }

    /** Empty while a reference is being made. That is done with no device in sight too, for {@code gfxkiln verify}. */
    private Optional<Task> ask(BuildPass pass, TargetEntity target, Follower follower, CheckHistory history) {
        ModuleRequest module = target.moduleIn(pass.request());
        Job.Compile compile = target.compileJob();
        Map<String, List<Blob>> weights = target.weightsIn(pass.request());
        Optional<JobResult.Referenced> referenced = pass.build().fromExport
                ? Optional.of(new JobResult.Referenced(requireNonNull(target.checks), List.of()))
                : reference(target, follower, module, weights);
        if (referenced.isEmpty()) {
            return Optional.empty();
        }
        JobResult.Referenced settled = history.withoutLifted(referenced.get());
        // A second opinion only settles blame, so it does not travel with the bundle.
        target.checks = settled.checks().stream()
                .map(check -> check.withSecondOpinion(null))
                .toList();
        blobs.retain(BlobOwner.BUILD, pass.build().id, Blob.within(settled));
        Job job = new Job.Validate(
                compile,
                target.vmfb(),
                weights,
                settled.checks(),
                module.skipFunctions(),
                module.matrix(),
                settled.notes());
        follower.run(results -> new Answer.Wait<>(Map.of(TargetEntity.VALIDATE, job)));
        return follower.task(TargetEntity.VALIDATE);
    }

    private Optional<JobResult.Referenced> reference(
            TargetEntity target, Follower follower, ModuleRequest module, Map<String, List<Blob>> weights) {
        Job.Compile compile = target.compileJob();
        if (target.arithmetic == null) {
            target.arithmetic = sources.facts(compile.source()).arithmetic();
        }
        CheckPlan plan = new CheckPlan(module.checks(), module.skipFunctions(), target.arithmetic);
        Answer<JobResult.Referenced> answer = follower.run(new ReferenceStep(
                module,
                target.plan.source(),
                compile,
                weights,
                plan,
                () -> inspector.ofTarget(target.id).orElseThrow()));
        if (answer instanceof Answer.Done<JobResult.Referenced> done) {
            return Optional.of(done.value());
        }
        target.checks = JobResult.Referenced.asWritten(plan, "its reference has not been made yet")
                .checks();
        return Optional.empty();
    }

    /** @param objection with one, the target is {@linkplain TargetEntity#withheld withheld} */
    private void hold(BuildPass pass, TargetEntity target, boolean running, @Nullable Diagnosis objection) {
        target.level = objection == null ? Level.INSPECTED : null;
        target.diagnosis = objection;
        if (target.state == TargetState.REJECTED) {
            transitions.move(pass.build(), target, TargetState.HELD);
        }
        transitions.move(pass.build(), target, running ? TargetState.VALIDATING : TargetState.HELD);
    }

    private void publish(BuildPass pass, TargetEntity target, Evidence evidence) {
        Diagnosis slower = target.state == TargetState.PUBLISHED ? null : regression(pass, target, evidence);
        boolean staysAsItIs = target.state == (slower == null ? TargetState.PUBLISHED : TargetState.REJECTED);
        if (!staysAsItIs) {
            // A verdict from the cache passes through the same states as a new one.
            hold(pass, target, true, null);
        }
        if (slower == null) {
            target.level = evidence.level();
            transitions.move(pass.build(), target, TargetState.PUBLISHED);
        } else {
            lose(pass, target, TargetState.REJECTED, slower, evidence.worker());
        }
    }

    /** A rejected target keeps the comparison that rejected it. */
    private @Nullable Diagnosis regression(BuildPass pass, TargetEntity target, Evidence evidence) {
        if (target.state != TargetState.REJECTED || target.speed == null) {
            target.speed = speeds.compare(pass.build(), target, evidence);
        }
        return Speeds.regression(target.speed, pass.request().maxRegression());
    }

    private void lose(BuildPass pass, TargetEntity target, TargetState state, Diagnosis why, @Nullable String worker) {
        if (target.state == TargetState.REJECTED) {
            target.diagnosis = why;
        } else {
            target.level = requireNonNullElse(target.level, Level.INSPECTED);
            transitions.fail(pass.build(), target, state, why, worker);
        }
    }
}
