package dev.gfxkiln.validation;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Proves a vmfb on a device. A worker and {@code gfxkiln verify} run this same code. */
public final class Validator {
    private final ToolchainCache toolchains;
    private final RunSettings settings;
    private final String workerName;

    /**
     * A GPU has one UUID under Vulkan and another under HIP, so a Vulkan run may be on any GPU, and waits for them all.
     */
    private final ReadWriteLock gpus = new ReentrantReadWriteLock(true);

    public Validator(ToolchainCache toolchains, RunSettings settings, String workerName) {
        this.toolchains = toolchains;
        this.settings = settings;
        this.workerName = workerName;
    }

    /** Validates with the runtime of the release that compiled the vmfb. A failure is evidence, not an exception. */
    public Evidence validate(Job.Validate job, Device device, JobContext context)
            throws IOException, InterruptedException {
        return validate(job, toolchains.get(job.compile().toolchain(), context.blobs()), device, context);
    }

    /** Validates with any runtime. Only a matrix that compiles again reads the job's source and toolchain. */
    public Evidence validate(Job.Validate job, Toolchain runtime, Device device, JobContext context)
            throws IOException, InterruptedException {
        return inTurn(device, () -> run(job, runtime, device, context));
    }

    /** @throws JobFailed on a device that is not real hardware, whose times would say nothing */
    public TimeJob.Timed time(TimeJob job, Device device, JobContext context) throws IOException, InterruptedException {
        Device.Kind kind = settings.kind(device.driver(), device.kind());
        if (kind != Device.Kind.HARDWARE) {
            throw new JobFailed(
                    "not-hardware",
                    Owner.NODE,
                    device.name() + " is " + kind.word() + ", and only real hardware is timed.",
                    "Time it on a real device.");
        }
        return inTurn(device, new Race(toolchains, settings, job, device, context)::run);
    }

    @FunctionalInterface
    private interface Use<T> {
        T run() throws IOException, InterruptedException;
    }

    private <T> T inTurn(Device device, Use<T> use) throws IOException, InterruptedException {
        if (device.driver().equals(Drivers.CPU) || device.kind() == Device.Kind.SOFTWARE) {
            return use.run();
        }
        Lock turn = device.driver().equals(Drivers.VULKAN) ? gpus.writeLock() : gpus.readLock();
        turn.lockInterruptibly();
        try {
            return use.run();
        } finally {
            turn.unlock();
        }
    }

    private Evidence run(Job.Validate job, Toolchain runtime, Device device, JobContext context)
            throws IOException, InterruptedException {
        Instant started = Instant.now();
        Device used = device.withKind(settings.kind(device.driver(), device.kind()));
        try (Workspace workspace = new Workspace(runtime, settings, context.folder())) {
            Validation validation =
                    new Validation(workspace, new Compiler(toolchains, settings.sandbox()), job, used, context);
            Level level = null;
            RunFailed failure = null;
            try {
                level = validation.run();
            } catch (RunFailed e) {
                boolean overrulable = used.kind() == Device.Kind.SOFTWARE
                        && e.verdict() == Evidence.Verdict.REJECTED
                        && e.diagnosis().owner() != Owner.REQUEST;
                failure = overrulable
                        ? e.advising(used.name()
                                + " is a software device: a worker with a real GPU that passes overrules it.")
                        : e;
                context.say(e.diagnosis().summary());
            }
            if (!used.kind().decides()) {
                validation.notes.add("The device is " + used.kind().word()
                        + ", so this result raises no level and rejects nothing.");
            }
            return new Evidence(
                    failure == null ? Evidence.Verdict.PASSED : failure.verdict(),
                    level,
                    workerName,
                    HostFacts.operatingSystem(),
                    used,
                    runtime.version(),
                    settings.sandbox().enabled(),
                    List.copyOf(validation.outcomes),
                    job.skipFunctions(),
                    List.copyOf(validation.timings),
                    List.copyOf(validation.notes),
                    failure == null ? null : failure.diagnosis(),
                    started,
                    Duration.between(started, Instant.now()).toMillis());
        }
    }
}
