package dev.gfxkiln.server.pipeline;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.ModuleRequest;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.state.BundleLayout;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.Transitions;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.CompileStep;
import dev.gfxkiln.server.step.ImportStep;
import dev.gfxkiln.server.storage.BlobOwner;
import dev.gfxkiln.server.storage.Blobs;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Takes a target from queued to held, by the answers of its import and compile steps. */
@Singleton
class CompileProgress {
    private final Tasks tasks;
    private final Transitions transitions;
    private final Blobs blobs;
    private final CacheMisses cacheMisses;
    private final ModelSources sources;
    private final Repairs repairs;

    CompileProgress(
            Tasks tasks,
            Transitions transitions,
            Blobs blobs,
            CacheMisses cacheMisses,
            ModelSources sources,
            Repairs repairs) {
        this.repairs = repairs;
        this.tasks = tasks;
        this.transitions = transitions;
        this.blobs = blobs;
        this.cacheMisses = cacheMisses;
        this.sources = sources;
    }

    /** The order to queue targets in: by their sources' last compiles where all have had one, and otherwise by size. */
    Comparator<TargetEntity> longestFirst(BuildPass pass, List<TargetEntity> woken) {
        Function<TargetEntity, Blob> source =
                target -> target.moduleIn(pass.request()).source();
        List<Blob> waiting = woken.stream()
                .filter(target -> target.state == TargetState.QUEUED)
                .map(source)
                .distinct()
                .toList();
        Map<Blob, Long> millis = new HashMap<>();
        if (waiting.size() > 1) {
            waiting.forEach(blob -> tasks.lastMillis(blob.sha256()).ifPresent(time -> millis.put(blob, time)));
        }
        boolean learnt = millis.size() == waiting.size();
        Comparator<Blob> length =
                Comparator.comparingLong(blob -> learnt ? millis.getOrDefault(blob, 0L) : blob.size());
        return Comparator.comparing(source, length.reversed());
    }

    void advance(BuildPass pass, TargetEntity target, Follower follower) {
        CompilePlan plan = target.plan;
        if (plan.source().extension().equals("onnx") && target.imported == null) {
            ModuleRequest module = target.moduleIn(pass.request());
            Answer<JobResult.Imported> answer =
                    follower.run(new ImportStep(plan, module, imported -> objection(module, imported)));
            if (!(answer instanceof Answer.Done<JobResult.Imported> done)) {
                failOn(answer, pass, target, follower.task(TargetEntity.IMPORT).orElseThrow());
                return;
            }
            target.imported = keep(pass, done.value());
        }
        compile(pass, target, follower);
    }

    private void compile(BuildPass pass, TargetEntity target, Follower follower) {
        Job.Compile job = target.compileJob();
        Answer<JobResult.Compiled> answer = follower.run(new CompileStep(target.module, target.plan, job));
        // A repaired compile is always in the cache, where its trial left it.
        follower.shared(TargetEntity.COMPILE)
                .filter(shared -> target.repair == null)
                .ifPresent(shared -> {
                    target.cached = shared;
                    target.cacheMiss = shared ? null : cacheMisses.explain(pass.build(), target, job);
                });
        Task task = follower.task(TargetEntity.COMPILE).orElseThrow();
        transitions.move(
                pass.build(), target, task.state() == TaskState.QUEUED ? TargetState.QUEUED : TargetState.COMPILING);
        if (answer instanceof Answer.Failed<JobResult.Compiled> failed) {
            Answer<Repair> repair = repairs.ofCompile(pass, target, follower, failed.diagnosis());
            if (repair instanceof Answer.Failed<Repair> unrepaired) {
                failOn(unrepaired, pass, target, task);
                repairs.giveUp(pass, target, unrepaired.diagnosis());
            } else if (repair instanceof Answer.Done) {
                compile(pass, target, follower);
            }
        }
        if (answer instanceof Answer.Done<JobResult.Compiled> done) {
            target.compiled = keep(pass, done.value());
            target.compileMillis = Duration.between(requireNonNull(task.startedAt()), requireNonNull(task.finishedAt()))
                    .toMillis();
            target.level = Level.INSPECTED;
            transitions.move(pass.build(), target, TargetState.HELD);
        }
    }

    private Optional<String> objection(ModuleRequest module, JobResult.Imported imported) {
        try {
            sources.check(module, imported.mlir(), BundleLayout.weights(module, imported.weights()));
            return Optional.empty();
        } catch (Failure e) {
            if (e.kind() != Failure.Kind.BAD_INPUT) {
                throw e;
            }
            return Optional.of(e.message());
        }
    }

    private <R extends JobResult> R keep(BuildPass pass, R result) {
        blobs.retain(BlobOwner.BUILD, pass.build().id, Blob.within(result));
        return result;
    }

    private void failOn(Answer<?> answer, BuildPass pass, TargetEntity target, Task task) {
        if (answer instanceof Answer.Failed<?> failed) {
            transitions.move(pass.build(), target, TargetState.COMPILING);
            transitions.fail(pass.build(), target, TargetState.FAILED, failed.diagnosis(), task.worker());
        }
    }
}
