package dev.gfxkiln.validation;

import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One call of a module's function on this machine, in the sandbox.
 *
 * @param function null for the module's only one, or else its main
 * @param chip what the module was built for
 */
public record FunctionCall(
        Blob vmfb,
        Map<String, List<Blob>> weights,
        String chip,
        @Nullable String function,
        List<TensorValue> inputs) {
    /** @param results in files of the folder that was given */
    public record Returned(String function, List<Tensor> results) {}

    public Returned run(Toolchain runtime, Device device, RunSettings settings, BlobSource blobs, Path scratch)
            throws IOException, InterruptedException {
        try (Workspace workspace = new Workspace(runtime, settings, scratch)) {
            Program program = Program.stage(workspace, blobs.get(vmfb), weights, blobs);
            if (!program.splatted().isEmpty()) {
                throw Failure.badInput("The bundle has no weights for " + Program.quoted(program.splatted())
                        + ", so its results would mean nothing. Build it with its weights.");
            }
            Vmfb.Function called = CheckTensors.function(
                    program.contents().functions(), function == null ? usual(program.contents()) : function);
            List<String> declared = CheckTensors.declaredInputs(called);
            if (declared.size() != inputs.size()) {
                throw Failure.badInput(called.name() + " takes " + declared + ", and was given " + inputs.size()
                        + ". Give one --input for each, in that order.");
            }
            Invocation invocation = Invocation.of(
                    workspace,
                    called,
                    CheckTensors.inputs(
                            called,
                            Check.of(called.name()).with(inputs, List.of()),
                            () -> workspace.newInput("bin"),
                            blobs));
            List<Tensor> results = new ArrayList<>();
            for (Tensor result : new Runner(
                            workspace,
                            program,
                            chip,
                            device,
                            List.of("--device=" + DeviceListing.locate(workspace, device)),
                            Writer.nullWriter())
                    .run(invocation)) {
                results.add(new Tensor(
                        result.type(), Files.move(result.file(), scratch.resolve("result" + results.size()))));
            }
            return new Returned(called.name(), results);
        } catch (RunFailed e) {
            if (e.diagnosis().cause().equals("bad-check")) {
                throw new Failure(Failure.Kind.BAD_INPUT, e.diagnosis().summary(), e);
            }
            throw new JobFailed(e.diagnosis());
        }
    }

    /** iree-turbine exports each function a second time, for callers with fences of their own. */
    private static String usual(Vmfb contents) {
        List<String> names = contents.functions().stream()
                .map(Vmfb.Function::name)
                .filter(name -> !name.endsWith("$async"))
                .toList();
        if (names.size() != 1 && !names.contains("main")) {
            throw Failure.badInput(
                    "Name one of the module's functions with --function: " + String.join(", ", names) + ".");
        }
        return names.size() == 1 ? names.get(0) : "main";
    }
}
