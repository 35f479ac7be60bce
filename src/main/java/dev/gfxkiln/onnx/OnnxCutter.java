package dev.gfxkiln.onnx;

import dev.gfxkiln.api.work.CutJob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.sandbox.ToolFailures;
import dev.gfxkiln.sandbox.ToolResult;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Path;

/** Cuts an ONNX model off after one of its nodes. */
public final class OnnxCutter {
    private static final String SCRIPT = "cut_model.py";

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;

    record Request(String model, int nodes) {}

    record Result(int total, String last) {}

    public OnnxCutter(ToolchainCache toolchains, Sandbox sandbox) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
    }

    public CutJob.Cut run(CutJob job, JobContext context) throws IOException, InterruptedException {
        Path model = context.blobs().get(job.source()).toAbsolutePath();
        try (TemporaryFolder temporary = TemporaryFolder.in(context.folder(), "cut")) {
            Path work = temporary.path();
            ToolCall call = OnnxPython.forOnnxruntime(toolchains, sandbox, work).call(work, SCRIPT);
            OnnxImporter.writeScript(work, SCRIPT, new Request(model.toString(), job.nodes()));
            ToolResult ended = sandbox.run(
                    call.reading(model).timeLimit(context.timeLimit()).log(context.log()));
            if (!ended.succeeded() || !Folders.isPlainFile(work.resolve("result.json"))) {
                throw new JobFailed(ToolFailures.ofLimit("onnx", ended, sandbox)
                        .orElse(Diagnosis.of(
                                "onnx-cut",
                                Owner.MODEL,
                                "The ONNX model could not be cut.",
                                "Use the whole model's reproducer.")));
            }
            Result cut = Json.read(Documents.text(work.resolve("result.json"), 1 << 20), Result.class);
            Path file = work.resolve("cut.onnx");
            return new CutJob.Cut(
                    Folders.isPlainFile(file) ? context.outputs().put(file) : null, cut.total(), cut.last());
        }
    }
}
