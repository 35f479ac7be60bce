package dev.gfxkiln.validation;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.onnx.OnnxRunner;
import dev.gfxkiln.signature.ModelSignature;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The user's own ONNX file, run without IREE. */
final class OnnxModel implements ReferenceModel {
    private final OnnxRunner runner;
    private final List<ModelSignature.Input> inputs;
    private final Vmfb.Function function;

    /** @param fixed the sizes that the import gave to named dimensions */
    OnnxModel(OnnxRunner runner, String function, Map<String, Long> fixed) throws IOException {
        this.runner = runner;
        this.inputs = runner.inputs();
        this.function = new Vmfb.Function(
                function, inputs.stream().map(input -> type(input, fixed)).toList(), List.of(), false);
    }

    @Override
    public List<Vmfb.Function> functions() {
        return List.of(function);
    }

    /** The runtime checks shapes and indices, so it can be tried on guesses that might not fit. */
    @Override
    public List<SeededInputs> guesses(Vmfb.Function graph) {
        List<TensorType> types = graph.inputs().stream()
                .flatMap(type -> TensorType.ofMlir(type).stream())
                .toList();
        if (types.size() < inputs.size()) {
            return List.of();
        }
        List<SeededInputs> guesses = new ArrayList<>();
        for (long[] sizes : new long[][] {{2, 32}, {1, 224}, {1, 1}}) {
            for (SeededInputs.Values values : SeededInputs.Values.values()) {
                Map<String, Long> named = new HashMap<>();
                SeededInputs.of(
                                types,
                                (input, axis) -> size(inputs.get(input), axis, sizes[0], sizes[1], named),
                                (input, type) -> range(inputs.get(input), type, values))
                        .ifPresent(guesses::add);
            }
        }
        return guesses.stream().distinct().toList();
    }

    @Override
    public Path newInput() {
        return runner.newFile();
    }

    @Override
    public Outputs run(Vmfb.Function graph, List<List<Tensor>> calls)
            throws IOException, InterruptedException, RunFailed {
        try {
            OnnxRunner.Outputs outputs = runner.run(calls);
            return new Outputs(outputs.source(), outputs.calls());
        } catch (JobFailed e) {
            throw new RunFailed(Evidence.Verdict.NOT_RUN, e.diagnosis());
        }
    }

    /** The first axis is taken for a batch, and the second of four for an image's colours. Equal names get equal sizes. */
    private static long size(ModelSignature.Input input, int axis, long batch, long length, Map<String, Long> named) {
        int rank = input.dimensions().size();
        long size = axis == 0 && rank > 1 ? batch : axis == 1 && rank == 4 && length > 1 ? 3 : length;
        String name = input.dimensions().get(axis);
        return name.equals("?") ? size : named.computeIfAbsent(name, unused -> size);
    }

    private static SeededInputs.Input range(ModelSignature.Input input, TensorType type, SeededInputs.Values values) {
        String name = input.name().toLowerCase(Locale.ROOT);
        SeededInputs.Input usual = values.of(type);
        if (type.element().isFloat()) {
            return usual;
        }
        // An attention mask with other values than 0 and 1, or a row of zeros, gives finite numbers that mean nothing.
        if (name.contains("mask")) {
            return new SeededInputs.Input(type, 1, 2);
        }
        // Text models have two token types. A third would be refused, and the tokens then narrowed to two as well.
        return name.contains("token_type") ? new SeededInputs.Input(type, usual.lowest(), 2) : usual;
    }

    private static String type(ModelSignature.Input input, Map<String, Long> fixed) {
        return input.dimensions().stream()
                .map(size ->
                        size.matches("\\d+") ? size : fixed.containsKey(size) ? String.valueOf(fixed.get(size)) : "?")
                .map(size -> size + "x")
                .collect(joining("", "tensor<", requireNonNullElse(input.elementType(), "unknown") + ">"));
    }
}
