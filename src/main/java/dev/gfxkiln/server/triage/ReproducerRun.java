package dev.gfxkiln.server.triage;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.CheckOutcome;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.server.search.Smaller;
import dev.gfxkiln.tensor.Comparison;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The call of iree-run-module that shows a wrong result.
 *
 * @param files the weights, inputs and expected outputs that the arguments name, by their paths in the archive
 */
record ReproducerRun(List<String> arguments, Map<String, Blob> files) {
    /** Empty for a compile that fails. */
    static Optional<ReproducerRun> of(Reductions.Case failure) {
        return Optional.ofNullable(failure.miss()).map(ReproducerRun::of);
    }

    private static ReproducerRun of(Smaller.Miss miss) {
        Check check = miss.check().check();
        ReproducerRun run = new ReproducerRun(
                new ArrayList<>(List.of(
                        "--module=" + Compiler.OUTPUT,
                        "--device=" + miss.evidence().device().driver(),
                        "--function=" + check.function())),
                new LinkedHashMap<>());
        miss.weights()
                .forEach((scope, shards) -> shards.forEach(shard -> run.arguments.add(
                        "--parameters=" + (scope.isEmpty() ? "" : scope + "=") + run.add("weights", shard))));
        check.inputs().forEach(input -> run.arguments.add("--input=" + run.tensor("input", input)));
        check.expect().forEach(result -> run.arguments.add("--expected_output=" + run.tensor("expected", result)));
        String threshold = String.format(Locale.ROOT, "%.3g", threshold(miss.outcome()));
        Stream.of("f16", "f32", "f64")
                .forEach(type -> run.arguments.add("--expected_" + type + "_threshold=" + threshold));
        return run;
    }

    /** The tool has one absolute tolerance for all elements. Half the worst error leaves room for the others' rounding. */
    private static double threshold(CheckOutcome outcome) {
        Comparison wrong = outcome.results().stream()
                .filter(result -> !result.matches())
                .findFirst()
                .orElseThrow();
        return Double.isFinite(wrong.largestError()) && wrong.largestError() > 0
                ? wrong.largestError() / 2
                : wrong.atol();
    }

    private String tensor(String kind, TensorValue value) {
        Blob file = value.file();
        return file == null
                ? requireNonNull(value.text())
                : (value.type() == null ? "" : value.type() + "=") + "@"
                        + add(kind, file, value.type() == null ? "npy" : "bin");
    }

    private String add(String kind, Blob file) {
        return add(kind, file, file.extension());
    }

    private String add(String kind, Blob file, String extension) {
        String name = "data/" + kind + "-" + files.size() + "." + extension;
        files.put(name, file);
        return name;
    }
}
