package dev.gfxkiln.compile;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Runs of a job's compiler that keep no vmfb, for looking into a model. They share a folder and the job's time limit. */
public final class PartialCompiles {
    private final Compilation compilation;

    /** Puts the job's model into the folder as {@link Compiler#INPUT}. */
    public PartialCompiles(ToolchainCache toolchains, Sandbox sandbox, Job.Compile job, JobContext context, Path folder)
            throws IOException, InterruptedException {
        Compiler.stage(job, context, folder);
        compilation = new Compilation(job, context, toolchains.get(job.toolchain(), context.blobs()), sandbox, folder);
        compilation.screenInputs();
    }

    /** Compiles a file of the folder with the job's flags and more. Throws {@link JobFailed} if that fails. */
    public void run(String file, List<String> more, String output, Consumer<String> printed)
            throws IOException, InterruptedException {
        Optional<Diagnosis> failure = compilation.attempt(file, more, output, printed);
        if (failure.isPresent()) {
            throw new JobFailed(failure.get());
        }
    }

    /** The same, for a compile that may well fail. */
    Optional<Diagnosis> failure(String file, List<String> more) throws IOException, InterruptedException {
        return compilation.attempt(file, more, "/dev/null", line -> {});
    }
}
