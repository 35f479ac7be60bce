package dev.gfxkiln.worker;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.api.work.CutJob;
import dev.gfxkiln.api.work.ExportJob;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.KernelsJob;
import dev.gfxkiln.api.work.Lease;
import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.compile.Reducer;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.export.Exporter;
import dev.gfxkiln.onnx.OnnxCutter;
import dev.gfxkiln.onnx.OnnxImporter;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.tuning.KernelFinder;
import dev.gfxkiln.tuning.TuningSpec;
import dev.gfxkiln.validation.References;
import dev.gfxkiln.validation.RunSettings;
import dev.gfxkiln.validation.Validator;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a worker runs one kind of job.
 *
 * @param tool what it adds to the worker's offer; null for a job that runs on a device
 */
public record JobRunner<J extends Job>(
        Class<J> kind, @Nullable Capability tool, Run<J> run) {
    /** @param device the one that the task was leased for; null for a job that needs none */
    public record Assignment(Lease lease, @Nullable Device device, JobContext context) {}

    @FunctionalInterface
    public interface Run<J> {
        /** Throws {@link JobFailed} for a failure that it can explain. */
        JobResult run(J job, Assignment assignment) throws IOException, InterruptedException;
    }

    /** The runners of every kind of job that a worker with these settings takes. */
    public static List<JobRunner<?>> standard(WorkerSettings settings, ToolchainCache toolchains, RunSettings runs) {
        Compiler compiler =
                new Compiler(toolchains, runs.sandbox(), settings.scratch().resolve("front-ends"));
        OnnxImporter importer = new OnnxImporter(toolchains, runs.sandbox());
        Reducer reducer = new Reducer(toolchains, runs.sandbox());
        OnnxCutter cutter = new OnnxCutter(toolchains, runs.sandbox());
        KernelFinder kernels = new KernelFinder(toolchains, runs.sandbox());
        References references = new References(toolchains, runs);
        Validator validator = new Validator(toolchains, runs, settings.name());
        Exporter exporter = new Exporter(toolchains, runs.sandbox());
        Stream<JobRunner<?>> all = Stream.of(
                new JobRunner<>(ExportJob.class, Capability.EXPORT, (job, on) -> exporter.run(job, on.context())),
                new JobRunner<>(Job.Import.class, Capability.IMPORT, (job, on) -> importer.run(job, on.context())),
                new JobRunner<>(
                        Job.Compile.class,
                        Capability.COMPILE,
                        (job, on) ->
                                compiler.compile(job, on.context(), on.lease().moreOfItsSource())),
                new JobRunner<>(ReduceJob.class, Capability.COMPILE, (job, on) -> reducer.run(job, on.context())),
                new JobRunner<>(CutJob.class, Capability.IMPORT, (job, on) -> cutter.run(job, on.context())),
                new JobRunner<>(KernelsJob.class, Capability.COMPILE, (job, on) -> kernels.run(job, on.context())),
                new JobRunner<>(
                        SpecJob.class,
                        Capability.COMPILE,
                        (job, on) -> new SpecJob.Written(TuningSpec.store(job.entries(), on.context()))),
                new JobRunner<>(
                        TimeJob.class,
                        null,
                        (job, on) -> validator.time(job, requireNonNull(on.device()), on.context())),
                new JobRunner<>(Job.Probe.class, Capability.COMPILE, (job, on) -> compiler.probe(job, on.context())),
                new JobRunner<>(
                        Job.Reference.class, Capability.COMPILE, (job, on) -> references.run(job, on.context())),
                new JobRunner<>(
                        Job.OnnxReference.class, Capability.IMPORT, (job, on) -> references.run(job, on.context())),
                new JobRunner<>(
                        Job.Validate.class,
                        null,
                        (job, on) -> new JobResult.Validated(
                                validator.validate(job, requireNonNull(on.device()), on.context()))));
        return all.filter(runner -> runner.tool() == null || settings.tools().contains(runner.tool()))
                .toList();
    }

    JobResult start(Assignment assignment) throws IOException, InterruptedException {
        return run.run(kind.cast(assignment.lease().job()), assignment);
    }
}
