package dev.gfxkiln.validation;

import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One call of a function, with its inputs where the tools can read them. A user's text never reaches a tool's command
 * line.
 *
 * @param results each result's declared type; empty where the vmfb does not declare it
 */
record Invocation(String function, List<Tensor> inputs, List<String> arguments, List<Optional<TensorType>> results) {
    /** @param inputs in files of {@link Workspace#newInput} */
    static Invocation of(Workspace workspace, Vmfb.Function function, List<Tensor> inputs) throws IOException {
        List<String> declared = CheckTensors.declaredInputs(function);
        List<String> arguments = new ArrayList<>(List.of("--function=" + function.name()));
        for (int index = 0; index < inputs.size(); index++) {
            Tensor input = inputs.get(index);
            String type = declared.get(index);
            boolean scalar = TensorType.ofMlir(type).isPresent() && !type.startsWith("tensor<");
            arguments.add(
                    "--input=" + (scalar ? input.first() : input.type() + "=@" + workspace.argument(input.file())));
        }
        return new Invocation(
                function.name(),
                inputs,
                arguments,
                function.results().stream().map(TensorType::ofMlir).toList());
    }
}
