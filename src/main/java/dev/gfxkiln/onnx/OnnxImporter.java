package dev.gfxkiln.onnx;

import dev.gfxkiln.api.build.OnnxOptions;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.diagnosis.Diagnoser;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Facts;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.document.Resources;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.mlir.ModelText;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.sandbox.ToolFailures;
import dev.gfxkiln.sandbox.ToolResult;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Turns an ONNX model into MLIR for one toolchain, and its weights into a parameter archive. */
public final class OnnxImporter {
    /** The parameter scope of the weights that are split out. */
    public static final String SCOPE = "model";

    private static final String SCRIPT = "import_model.py";
    private static final String WEIGHTS = "weights.irpa";

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;

    record Request(
            String name,
            String toolchain,
            String model,
            Map<String, String> externalData,
            @Nullable Integer opset,
            Map<String, Long> dimensions) {}

    record Result(List<String> warnings, @Nullable Refusal refusal) {}

    record Refusal(String cause, Owner owner, String summary, String advice) {
        JobFailed failure() {
            return new JobFailed(cause, owner, summary, advice);
        }
    }

    public OnnxImporter(ToolchainCache toolchains, Sandbox sandbox) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
    }

    /** @throws JobFailed when the model cannot be imported, or this machine's Python cannot import any */
    public JobResult.Imported run(Job.Import job, JobContext context) throws IOException, InterruptedException {
        requireSensible(job.options());
        Path model = context.blobs().get(job.source()).toAbsolutePath();
        Optional<Diagnosis> notAModel = ModelText.notAModel(model, job.source().name());
        if (notAModel.isPresent()) {
            throw new JobFailed(notAModel.get());
        }
        Toolchain toolchain = toolchains.get(job.toolchain(), context.blobs());
        try (TemporaryFolder temporary = TemporaryFolder.in(context.folder(), "import")) {
            Path work = temporary.path();
            ToolCall call = OnnxPython.forImporter(toolchains, job.toolchain(), toolchain, sandbox, work)
                    .call(work, SCRIPT)
                    .reading(model);
            Map<String, String> externalData = new TreeMap<>();
            for (Blob data : job.options().externalData()) {
                Path file = context.blobs().get(data).toAbsolutePath();
                externalData.put(data.name(), file.toString());
                call.reading(file);
            }
            Request request = new Request(
                    job.source().name(),
                    toolchain.version(),
                    model.toString(),
                    externalData,
                    job.options().opset(),
                    job.options().dimensions());
            writeScript(work, SCRIPT, request);
            context.say("Importing " + job.source().name() + " with IREE " + toolchain.version());
            runScript(call, job, context);

            Result result = Json.read(Documents.text(written(work, "result.json"), 1 << 20), Result.class);
            Refusal refusal = result.refusal();
            if (refusal != null) {
                throw refusal.failure();
            }
            Map<String, List<Blob>> weights = Folders.isPlainFile(work.resolve(WEIGHTS))
                    ? Map.of(SCOPE, List.of(context.outputs().put(work.resolve(WEIGHTS))))
                    : Map.of();
            return new JobResult.Imported(
                    context.outputs().put(written(work, Compiler.INPUT)), weights, result.warnings());
        }
    }

    /** Puts one of the scripts in its folder, with what they share and what it is to do. */
    static void writeScript(Path work, String script, Object request) throws IOException {
        for (String file : List.of(script, "onnx_job.py", "rewrites.py")) {
            Files.writeString(work.resolve(file), Resources.text("onnx/" + file));
        }
        Files.writeString(work.resolve("request.json"), Json.write(request));
    }

    private static void requireSensible(OnnxOptions options) {
        Integer opset = options.opset();
        if (opset != null && opset < 1) {
            throw new JobFailed(
                    "onnx-opset", Owner.REQUEST, "There is no opset " + opset + ".", "Set onnx.opset to 17 or later.");
        }
        options.dimensions().forEach((name, size) -> {
            if (size < 1) {
                throw new JobFailed(
                        "onnx-dimension",
                        Owner.REQUEST,
                        "The dimension '" + name + "' cannot have the size " + size + ".",
                        "Give it a size of 1 or more, or leave it out of onnx.dimensions to keep it dynamic.");
            }
        });
    }

    private void runScript(ToolCall call, Job.Import job, JobContext context) throws IOException, InterruptedException {
        long inputBytes =
                job.options().externalData().stream().mapToLong(Blob::size).sum();
        ToolResult result = sandbox.run(call.timeLimit(context.timeLimit())
                .diskLimit(inputBytes + (64L << 30))
                .log(context.log()));
        if (result.succeeded()) {
            return;
        }
        Facts facts = new Facts(
                result.exitCode(),
                result.timedOut(),
                null,
                null,
                job.toolchain().version());
        throw new JobFailed(ToolFailures.ofLimit("The ONNX importer", result, sandbox)
                .orElseGet(() -> Diagnoser.standard().diagnose(result.output(), facts)));
    }

    private static Path written(Path work, String name) {
        if (!Folders.isPlainFile(work.resolve(name))) {
            throw new JobFailed(
                    "onnx-import", Owner.UNKNOWN, "The ONNX importer wrote no " + name + ".", "Read the target's log.");
        }
        return work.resolve(name);
    }
}
