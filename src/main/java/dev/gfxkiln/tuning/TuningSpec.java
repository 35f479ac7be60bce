package dev.gfxkiln.tuning;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.profile.SpecFlag;
import dev.gfxkiln.sandbox.JobContext;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Writes tuning specs in the syntax of IREE 3.14. */
public final class TuningSpec {
    public static final String FILE = "gfxkiln-tuning.mlir";

    private static final String SPEC = """
        module @tuned attributes {transform.with_named_sequence, iree_codegen.tuning_spec_with_default_entrypoint} {
          transform.named_sequence @configure(%%op: !transform.any_op {transform.readonly}, %%config: !transform.any_param {transform.readonly}) {
            transform.annotate %%op "compilation_info" = %%config : !transform.any_op, !transform.any_param
            transform.annotate %%op "__tuning_spec_applied__" : !transform.any_op
            transform.yield
          }
        %s
          transform.named_sequence @__kernel_config(%%code: !transform.any_op {transform.consumed}) -> !transform.any_op attributes {iree_codegen.tuning_spec_entrypoint} {
            %%configured = transform.foreach_match in %%code
                %s : (!transform.any_op) -> !transform.any_op
            transform.yield %%configured : !transform.any_op
          }
        }
        """;
    private static final String KERNEL = """

          // %s
          transform.named_sequence @kernel_%d(%%op: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_param) {
        %s    %%config = transform.param.constant %s -> !transform.any_param
            transform.yield %%op, %%config : !transform.any_op, !transform.any_param
          }
        """;

    private TuningSpec() {}

    public static Blob store(List<SpecJob.Entry> entries, JobContext context) throws IOException {
        // A dynamic size matches any, so the kernels that have none come first.
        List<SpecJob.Entry> ordered = entries.stream()
                .sorted(Comparator.comparing(entry -> entry.matcher().contains("?")))
                .toList();
        String text = SPEC.formatted(
                IntStream.range(0, ordered.size())
                        .mapToObj(i -> KERNEL.formatted(
                                ordered.get(i).name(),
                                i,
                                ordered.get(i).matcher().indent(4),
                                ordered.get(i).config()))
                        .collect(joining()),
                IntStream.range(0, ordered.size())
                        .mapToObj(i -> "@kernel_" + i + " -> @configure")
                        .collect(joining(",\n        ")));
        return context.outputs().put(Files.writeString(context.folder().resolve(FILE), text));
    }

    /** On CUDA, IREE ignores a tuning spec without a word, and takes the same file as a library. */
    public static String flag(Chip chip, String file) {
        return chip.backend() == Backend.CUDA
                ? "--" + SpecFlag.TRANSFORM_LIBRARY + "=" + file + "@__kernel_config"
                : "--" + SpecFlag.TUNING_SPEC + "=" + file;
    }

    /** A static size is also held to its multiples, since the match of types takes a dynamic size for it. */
    static String matcher(Contraction kernel) {
        List<String> lines = new ArrayList<>(List.of(
                (kernel.isConvolution()
                                ? "%sizes:8 = transform.iree.match.convolution"
                                : "%sizes:4 = transform.iree.match.contraction")
                        + " %op, lhs_type = " + kernel.element(0) + ", rhs_type = " + kernel.element(1)
                        + ", output_type = " + kernel.element(2) + ",",
                "  indexing_maps = [" + String.join(", ", kernel.maps())
                        + "] : !transform.any_op -> !transform.param<i64>"));
        for (int operand = 0; operand < 2; operand++) {
            String value = "%operand_" + operand;
            lines.add(value + " = transform.get_operand %op[" + operand
                    + "] : (!transform.any_op) -> !transform.any_value");
            lines.add("transform.iree.match.cast_compatible_type " + value + " = " + kernel.mlirType(operand)
                    + " : !transform.any_value");
            List<Long> shape = kernel.types().get(operand).shape();
            for (int axis = 0; axis < shape.size(); axis++) {
                if (shape.get(axis) > 0) {
                    lines.add("transform.iree.match.dim_is_multiple_of " + value + "[" + axis + "], " + shape.get(axis)
                            + " : !transform.any_value");
                }
            }
        }
        return String.join("\n", lines);
    }
}
