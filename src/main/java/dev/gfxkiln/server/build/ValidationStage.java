package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Evidence;
import dev.gfxkiln.api.Job;
import dev.gfxkiln.api.JobResult;
import dev.gfxkiln.api.ModuleRequest;
import dev.gfxkiln.api.PlannedCheck;
import dev.gfxkiln.api.SpeedChange;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.profile.TargetFlags;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskKeys;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.validation.References;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes a compiled target on: a reference where its checks need one, then validation, and the verdict. */
@Singleton
class ValidationStage {
    private final Tasks tasks;
    private final Transitions transitions;
    private final Blobs blobs;
    private final Speeds speeds;

    ValidationStage(Tasks tasks, Transitions transitions, Blobs blobs, Speeds speeds) {
        this.tasks = tasks;
        this.transitions = transitions;
        this.blobs = blobs;
        this.speeds = speeds;
    }

    void advance(Pass pass, TargetEntity target) {
        Optional<Task> current = pass.current(tasks, target.validateTask);
        if (target.stopped && current.map(Task::result).isEmpty()) {
            return;
        }
        target.stopped = false;
        current.or(() -> request(pass, target)).ifPresent(task -> follow(pass, target, task));
    }

    /** Empty while the checks are not ready. */
    private Optional<Task> request(Pass pass, TargetEntity target) {
        ModuleRequest module = target.moduleIn(pass.request());
        Map<String, List<Blob>> weights = target.weightsIn(pass.request());
        target.checks = Json.write(
                asWritten(module, "Its reference has not been made yet.").checks());
        return checks(pass, target, module, weights).map(checks -> {
            target.checks = Json.write(checks.checks());
            blobs.retain(Submissions.blobOwner(pass.build().id), Blobs.within(checks));
            Job.Validate job = new Job.Validate(
                    target.compileJob(),
                    target.compileResult().orElseThrow().vmfb(),
                    weights,
                    checks.checks(),
                    module.matrix(),
                    checks.notes());
            Task task = pass.ensure(tasks, target, TaskKeys.of(job), job).task();
            target.validateTask = task.id();
            return task;
        });
    }

    private Optional<JobResult.Referenced> checks(
            Pass pass, TargetEntity target, ModuleRequest module, Map<String, List<Blob>> weights) {
        Job.Compile compile = target.compileJob();
        if (!module.checks().isEmpty()
                && module.checks().stream().noneMatch(check -> check.expect().isEmpty())) {
            return Optional.of(asWritten(module, ""));
        }
        Optional<String> whyNone = tasks.inspection(requireNonNull(target.compileTask))
                .flatMap(vmfb -> References.whyNone(vmfb, weights, module.checks()));
        if (whyNone.isPresent()) {
            return Optional.of(asWritten(module, "No reference could be made, because " + whyNone.get() + "."));
        }
        if (ChipCatalog.standard().parse(compile.chip()).backend() == Backend.CPU) {
            return Optional.of(
                    asWritten(module, "A cpu target is not verified against itself. Give it a check with an expect."));
        }
        // The user's own checks travel with a held bundle, for `verify`. A guess is worth a CPU compile only once a
        // device can use it.
        if (module.checks().isEmpty() && !pass.capacity().hasDeviceOrPool(target.deviceQueue)) {
            return Optional.empty();
        }
        Chip cpu = ChipCatalog.standard().parse("cpu");
        Job.Reference job = new Job.Reference(
                new Job.Compile(
                        compile.toolchain(),
                        cpu.id(),
                        compile.source(),
                        TargetFlags.plain(cpu, compile.toolchain().version()),
                        List.of()),
                weights,
                module.checks());
        Task task = pass.current(tasks, target.referenceTask)
                .orElseGet(
                        () -> pass.ensure(tasks, target, TaskKeys.of(job), job).task());
        target.referenceTask = task.id();
        return switch (task.state()) {
            case DONE -> Optional.of(task.resultAs(JobResult.Referenced.class));
            case FAILED ->
                Optional.of(asWritten(
                        module,
                        "The CPU reference could not be made: "
                                + requireNonNull(task.diagnosis()).summary()));
            case QUEUED, RUNNING, CANCELLED -> Optional.empty();
        };
    }

    private static JobResult.Referenced asWritten(ModuleRequest module, String why) {
        return new JobResult.Referenced(
                module.checks().stream()
                        .map(check -> PlannedCheck.asWritten(check, why))
                        .toList(),
                module.checks().isEmpty() ? List.of(why) : List.of());
    }

    private void follow(Pass pass, TargetEntity target, Task task) {
        BuildEntity build = pass.build();
        boolean published = target.state == TargetState.PUBLISHED;
        if (task.result() == null) {
            if (!published) {
                transitions.move(
                        build, target, task.state() == TaskState.RUNNING ? TargetState.VALIDATING : TargetState.HELD);
            }
            return;
        }
        if (!published) {
            transitions.move(build, target, TargetState.VALIDATING);
        }
        Evidence evidence = task.resultAs(JobResult.Validated.class).evidence();
        Diagnosis objection = evidence.diagnosis();
        if (objection == null && !published) {
            List<SpeedChange> changes = speeds.compare(build, target, evidence);
            target.speed = Json.write(changes);
            objection = Speeds.regression(changes, pass.request().maxRegression());
        }
        if (objection == null) {
            target.level = evidence.level();
            transitions.move(build, target, TargetState.PUBLISHED);
        } else {
            transitions.fail(
                    build,
                    target,
                    published ? TargetState.REVOKED : TargetState.REJECTED,
                    objection,
                    evidence.worker());
        }
    }
}
