package dev.gfxkiln.iree;

import dev.gfxkiln.api.Job;
import dev.gfxkiln.api.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnoser;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Facts;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs iree-compile for one target, and trusts neither its exit code nor its input. */
public final class Compiler {
    /** The compiler writes its input's name into the vmfb, so every model goes by this one, bytecode too. */
    public static final String INPUT = "model.mlir";

    public static final String OUTPUT = "model.vmfb";

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;

    public Compiler(ToolchainCache toolchains, Sandbox sandbox) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
    }

    /**
     * Compiles and stores the vmfb. It leaves the context's folder as it found it, so one context serves many compiles.
     *
     * @throws JobFailed when there is no vmfb, or the compiler reported an error on its way to one
     */
    public JobResult.Compiled compile(Job.Compile job, JobContext context) throws IOException, InterruptedException {
        Toolchain toolchain = toolchains.get(job.toolchain(), context.blobs());
        Path scratch = Files.createTempDirectory(context.folder(), "compile");
        try {
            Path work = stage(job, context, scratch.resolve("work"));
            List<String> command = new ArrayList<>(List.of(toolchain.compiler().toString(), INPUT));
            command.addAll(job.flags());
            Collections.addAll(command, "-o", OUTPUT);
            context.log().write("iree-compile " + String.join(" ", command.subList(1, command.size())) + "\n");
            context.log().flush();

            Diagnostics diagnostics = new Diagnostics();
            ToolResult result = sandbox.run(new ToolCall(work, command)
                    .reading(toolchain.root())
                    .environment(Map.of("IREE_COMPILER_TASK_COUNT", String.valueOf(context.threads())))
                    .timeLimit(context.timeLimit())
                    .log(context.log())
                    .onLine(diagnostics));
            Path vmfb = work.resolve(OUTPUT);
            if (!result.succeeded() || diagnostics.firstError().isPresent() || !Folders.isPlainFile(vmfb)) {
                throw new JobFailed(
                        explain(job, work, result, diagnostics.firstError().orElse("")));
            }
            return new JobResult.Compiled(
                    context.outputs().put(vmfb),
                    Map.of(),
                    diagnostics.warnings(),
                    sandbox.enabled(),
                    result.peakMemoryBytes());
        } finally {
            Folders.delete(scratch);
        }
    }

    private static Path stage(Job.Compile job, JobContext context, Path work) throws IOException {
        ModelText.stage(context.blobs().get(job.source()), work.resolve(INPUT));
        Optional<Diagnosis> refusal =
                ModelText.notAModel(work.resolve(INPUT), job.source().name());
        if (refusal.isPresent()) {
            throw new JobFailed(refusal.get());
        }
        for (Blob attachment : job.attachments()) {
            if (List.of(INPUT, OUTPUT).contains(attachment.name())) {
                throw new JobFailed(Diagnosis.of(
                        "reserved-name",
                        Owner.REQUEST,
                        "A spec or library cannot be called " + attachment.name() + ", the name that the model gets.",
                        "Rename the file."));
            }
            ModelText.stage(context.blobs().get(attachment), work.resolve(attachment.name()));
        }
        return work;
    }

    private Diagnosis explain(Job.Compile job, Path work, ToolResult result, String error) throws IOException {
        Optional<Diagnosis> limit = ToolFailures.ofLimit("iree-compile", result, sandbox);
        if (limit.isPresent()) {
            return limit.get();
        }
        if (Folders.isPlainFile(work.resolve(INPUT)) && ModelText.isCutOff(work.resolve(INPUT), error)) {
            return ToolFailures.quoting(
                    Diagnosis.of(
                            "model-cut-off",
                            Owner.MODEL,
                            job.source().name() + " is cut off: it ends after "
                                    + job.source().size() + " bytes, in the middle of the model.",
                            "Export, copy or download it again."),
                    List.of(error));
        }
        // Thousands of warnings can push the first error out of the output that is kept.
        String log = result.output().contains(error) ? result.output() : error + "\n" + result.output();
        Diagnosis diagnosis = Diagnoser.standard()
                .diagnose(
                        log,
                        new Facts(
                                result.exitCode(),
                                result.timedOut(),
                                job.chip(),
                                null,
                                job.toolchain().version()));
        return diagnosis.owner() != Owner.NONE
                ? diagnosis
                : ToolFailures.quoting(
                        Diagnosis.of(
                                "unknown",
                                Owner.UNKNOWN,
                                error.isEmpty() ? "iree-compile wrote no vmfb." : "iree-compile reported an error.",
                                "Read the target's log."),
                        error.lines().toList());
    }
}
