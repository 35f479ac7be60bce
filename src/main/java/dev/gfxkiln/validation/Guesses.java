package dev.gfxkiln.validation;

import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Checks made up for a module that has none: seeded inputs for each function that takes static float tensors. */
final class Guesses {
    private static final int MAX_FUNCTIONS = 8;
    private static final long MAX_INPUT_BYTES = 256L << 20;

    private Guesses() {}

    /** The input types of each function that can be guessed at. */
    static Map<String, List<TensorType>> signatures(Vmfb vmfb) {
        Map<String, List<TensorType>> signatures = new LinkedHashMap<>();
        for (Vmfb.Function function : vmfb.functions()) {
            List<String> declared = function.inputs().stream()
                    .filter(type -> !type.equals("!hal.fence"))
                    .toList();
            List<TensorType> inputs = declared.stream()
                    .flatMap(type -> TensorType.ofMlir(type).stream())
                    .filter(type -> type.isStatic() && type.element().isFloat())
                    .toList();
            if (inputs.size() == declared.size()
                    && !function.results().isEmpty()
                    && !function.name().endsWith("$async")
                    && inputs.stream().mapToLong(TensorType::bytes).sum() <= MAX_INPUT_BYTES
                    && signatures.size() < MAX_FUNCTIONS) {
                signatures.put(function.name(), inputs);
            }
        }
        return signatures;
    }

    /** Values from {@code lowest} up to 1, the same on every machine. */
    static List<Tensor> inputs(List<TensorType> types, double lowest, Workspace workspace) throws IOException {
        Random random = new Random(1100);
        List<Tensor> inputs = new ArrayList<>();
        for (TensorType type : types) {
            inputs.add(Tensor.generate(
                    type, workspace.newPrivate(), position -> lowest + (1 - lowest) * random.nextDouble()));
        }
        return inputs;
    }
}
