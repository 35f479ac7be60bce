package dev.gfxkiln.weights;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Nearest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Holds the parameters that a model declares against the archives that are given for one scope. */
public final class WeightsCheck {
    private static final int FAULTS_SHOWN = 5;
    private static final int OTHER_NAMES_KEPT = 2000;

    private WeightsCheck() {}

    /**
     * What is missing, or has another element type or shape, with both sides of each. IREE checks neither: it reads
     * whatever bytes are there.
     *
     * @throws Failure when an archive cannot be read
     */
    public static Optional<String> objection(
            List<Parameter> declared, List<Blob> shards, Function<Blob, WeightFormat.Bytes> open) throws IOException {
        Map<String, List<Parameter>> wanted = declared.stream().collect(Collectors.groupingBy(Parameter::name));
        Set<String> found = new HashSet<>();
        List<String> others = new ArrayList<>();
        Map<String, String> faults = new LinkedHashMap<>();
        for (Blob shard : shards) {
            WeightFormat.list(shard, open.apply(shard), stored -> {
                List<Parameter> uses = wanted.getOrDefault(stored.name(), List.of());
                if (!uses.isEmpty()) {
                    found.add(stored.name());
                } else if (others.size() < OTHER_NAMES_KEPT && stored.name().length() < 500) {
                    others.add(stored.name());
                }
                uses.stream()
                        .filter(use -> !use.isSatisfiedBy(stored))
                        .forEach(use -> faults.put(
                                use.name(),
                                "is " + use.describe() + " in the model, but " + stored.describe() + " in "
                                        + shard.name() + "."));
            });
        }
        String files = shards.size() == 1 ? shards.get(0).name() : "any of its " + shards.size() + " files";
        for (Parameter parameter : declared) {
            if (!found.contains(parameter.name())) {
                faults.put(
                        parameter.name(),
                        "is in the model, but not in " + files + "."
                                + (faults.size() < FAULTS_SHOWN ? Nearest.hint(parameter.name(), others) : ""));
            }
        }
        return faults.isEmpty()
                ? Optional.empty()
                : Optional.of(faults.entrySet().stream()
                                .limit(FAULTS_SHOWN)
                                .map(fault -> "\n  '" + fault.getKey() + "' " + fault.getValue())
                                .collect(joining())
                        + (faults.size() > FAULTS_SHOWN
                                ? "\n  " + (faults.size() - FAULTS_SHOWN) + " more do not fit either."
                                : ""));
    }
}
