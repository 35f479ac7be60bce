package dev.gfxkiln.api.build;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.MatrixAxis;
import dev.gfxkiln.blob.Blob;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One graph of a model.
 *
 * @param source its name ends in .mlir, .mlirbc or .onnx
 * @param weights the shards of each parameter scope
 * @param skipFunctions public functions that need not be compared for the module to be {@code verified}
 */
public record ModuleRequest(
        String name,
        Blob source,
        @Nullable OnnxOptions onnx,
        Map<String, List<Blob>> weights,
        List<String> flags,
        List<ModuleOverride> overrides,
        List<Check> checks,
        List<String> skipFunctions,
        List<MatrixAxis> matrix) {
    /** How an ONNX source is imported, whether or not the request says. */
    public OnnxOptions onnxOptions() {
        return requireNonNullElse(onnx, new OnnxOptions(List.of(), null, Map.of()));
    }

    public ModuleRequest withOnnx(OnnxOptions other) {
        return new ModuleRequest(name, source, other, weights, flags, overrides, checks, skipFunctions, matrix);
    }

    public ModuleRequest withWeights(Map<String, List<Blob>> others) {
        return new ModuleRequest(name, source, onnx, others, flags, overrides, checks, skipFunctions, matrix);
    }

    public ModuleRequest withFlags(List<String> others, List<ModuleOverride> otherOverrides) {
        return new ModuleRequest(name, source, onnx, weights, others, otherOverrides, checks, skipFunctions, matrix);
    }
}
