package dev.gfxkiln.compile;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.mlir.ModelText;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs iree-compile for one target, and trusts neither its exit code nor its input. */
public final class Compiler {
    /** The compiler writes its input's name into the vmfb, so every model goes by this one, bytecode too. */
    public static final String INPUT = "model.mlir";

    public static final String OUTPUT = "model.vmfb";

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;
    private final @Nullable FrontEnds frontEnds;

    public Compiler(ToolchainCache toolchains, Sandbox sandbox) {
        this(toolchains, sandbox, null);
    }

    /** @param frontEnds a folder that is this compiler's alone, for the work that a model's compiles can share */
    public Compiler(ToolchainCache toolchains, Sandbox sandbox, @Nullable Path frontEnds) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
        this.frontEnds = frontEnds == null ? null : new FrontEnds(frontEnds);
    }

    /**
     * Compiles and stores the vmfb, or with {@code --compile-to} what that leaves. It leaves the context's folder as it
     * found it, so one context serves many compiles.
     *
     * @throws JobFailed when there is no vmfb, or the compiler reported an error on its way to one
     */
    public JobResult.Compiled compile(Job.Compile job, JobContext context) throws IOException, InterruptedException {
        return compile(job, context, true);
    }

    /** @param moreToCome false when no other compile is known to want this one's front end, so none is made */
    public JobResult.Compiled compile(Job.Compile job, JobContext context, boolean moreToCome)
            throws IOException, InterruptedException {
        Toolchain toolchain = toolchains.get(job.toolchain(), context.blobs());
        try (TemporaryFolder work = TemporaryFolder.in(context.folder(), "compile")) {
            stage(job, context, work.path());
            return new Compilation(job, context, toolchain, sandbox, work.path()).run(frontEnds, moreToCome);
        }
    }

    /** Compiles as far as the job's phase, and stores nothing. */
    public JobResult.Probed probe(Job.Probe job, JobContext context) throws IOException, InterruptedException {
        List<String> flags = new ArrayList<>(job.compile().flags());
        flags.add("--compile-to=" + job.lastPhase());
        compile(
                job.compile().withFlags(flags),
                new JobContext(
                        context.folder(),
                        context.blobs(),
                        Blob::of,
                        context.log(),
                        context.timeLimit(),
                        context.threads()));
        return new JobResult.Probed();
    }

    static void stage(Job.Compile job, JobContext context, Path work) throws IOException {
        Path input = work.resolve(INPUT);
        ModelText.stage(context.blobs().get(job.source()), input);
        Optional<Diagnosis> refusal = ModelText.notAModel(input, job.source().name());
        if (refusal.isPresent()) {
            throw new JobFailed(refusal.get());
        }
        // For any other chip, inspecting the vmfb shows whose target won.
        Chip chip = ChipCatalog.standard().parse(job.chip());
        if ((chip.backend() == Backend.VULKAN || chip.card() != null) && ModelText.namesATarget(input)) {
            throw new JobFailed(
                    "model-names-target",
                    Owner.MODEL,
                    job.source().name() + " names a target of its own, which wins over " + chip.id()
                            + ", and the vmfb would not show whether the two agree.",
                    "Export the model without hal.device.targets.");
        }
        for (Blob attachment : job.attachments()) {
            if (List.of(INPUT, OUTPUT, FrontEnds.FILE).contains(attachment.name())) {
                throw new JobFailed(
                        "reserved-name",
                        Owner.REQUEST,
                        "A spec or library cannot be called " + attachment.name() + ": the compile needs that name.",
                        "Rename the file.");
            }
            ModelText.stage(context.blobs().get(attachment), work.resolve(attachment.name()));
        }
    }
}
