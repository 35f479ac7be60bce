package dev.gfxkiln.tuning;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Writes a model that computes one contraction and nothing else, so that it compiles in a moment and is timed alone. */
final class KernelModel {
    /** Outside a dispatch, the compiler would drop the axes of size 1, which the model's own kernel may have kept. */
    private static final String MODEL = """
        func.func @main(%%a: %1$s, %%b: %2$s) -> %3$s {
        %4$s  %%zero = arith.constant 0.0 : %5$s
          %%empty = tensor.empty(%6$s) : %3$s
          %%result = flow.dispatch.region -> (%3$s%12$s) {
            %%start = linalg.fill ins(%%zero : %5$s) outs(%%empty : %3$s) -> %3$s
            %%sums = linalg.generic {indexing_maps = [%7$s], iterator_types = [%8$s]}
                ins(%%a, %%b : %1$s, %2$s) outs(%%start : %3$s) {
              ^bb0(%%x: %9$s, %%y: %10$s, %%sum: %5$s):
        %11$s      %%more = arith.addf %%sum, %%product : %5$s
                linalg.yield %%more : %5$s
            } -> %3$s
            flow.return %%sums : %3$s
          }
          return %%result : %3$s
        }
        """;

    private KernelModel() {}

    /** Empty if a dynamic size of the output is that of no input. */
    static Optional<String> of(Contraction kernel) {
        StringBuilder sizes = new StringBuilder();
        List<String> dynamic = new ArrayList<>();
        for (int axis = 0; axis < kernel.axes(2).size(); axis++) {
            String loop = kernel.axes(2).get(axis);
            int operand = kernel.axes(0).contains(loop) ? 0 : 1;
            if (kernel.types().get(2).shape().get(axis) == TensorType.DYNAMIC) {
                if (!kernel.axes(operand).contains(loop)) {
                    return Optional.empty();
                }
                dynamic.add("%" + loop);
                sizes.append("  %axis_" + loop + " = arith.constant "
                                + kernel.axes(operand).indexOf(loop) + " : index\n")
                        .append("  %" + loop + " = tensor.dim " + (operand == 0 ? "%a" : "%b") + ", %axis_" + loop
                                + " : " + kernel.mlirType(operand) + "\n");
            }
        }
        StringBuilder product = new StringBuilder();
        String left = widened(kernel, 0, "%x", product);
        String right = widened(kernel, 1, "%y", product);
        product.append("        %product = arith.mulf " + left + ", " + right + " : " + kernel.element(2) + "\n");
        return Optional.of(MODEL.formatted(
                kernel.mlirType(0),
                kernel.mlirType(1),
                kernel.mlirType(2),
                sizes,
                kernel.element(2),
                String.join(", ", dynamic),
                String.join(", ", kernel.maps()),
                IntStream.range(0, kernel.loopCount())
                        .mapToObj(loop -> kernel.role(loop) == Contraction.Role.K ? "\"reduction\"" : "\"parallel\"")
                        .collect(joining(", ")),
                kernel.element(0),
                kernel.element(1),
                product,
                dynamic.isEmpty() ? "" : "{" + String.join(", ", dynamic) + "}"));
    }

    private static String widened(Contraction kernel, int operand, String value, StringBuilder lines) {
        if (kernel.element(operand).equals(kernel.element(2))) {
            return value;
        }
        lines.append("        " + value + "_wide = arith.extf " + value + " : " + kernel.element(operand) + " to "
                + kernel.element(2) + "\n");
        return value + "_wide";
    }
}
