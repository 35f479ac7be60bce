package dev.gfxkiln.api;

import dev.gfxkiln.blob.Blob;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One graph of a model.
 *
 * @param source its name ends in .mlir, .mlirbc or .onnx
 * @param weights the shards of each parameter scope
 */
public record ModuleRequest(
        String name,
        Blob source,
        @Nullable OnnxOptions onnx,
        Map<String, List<Blob>> weights,
        List<String> flags,
        List<ModuleOverride> overrides,
        List<Check> checks,
        List<MatrixAxis> matrix) {}
