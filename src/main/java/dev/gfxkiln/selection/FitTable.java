package dev.gfxkiln.selection;

import com.google.common.collect.Lists;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fit rule written out for every device of the catalogue, for a client that has no catalogue. */
public final class FitTable {
    private FitTable() {}

    /** The devices, grouped by what the rule says of code for this chip on them. */
    public static List<BundleIndex.Fit> of(Chip built) {
        record Verdict(@Nullable String objection, @Nullable String warning) {}
        Map<Verdict, List<String>> devices = new LinkedHashMap<>();
        ChipCatalog.standard().chips().stream()
                .flatMap(FitTable::withEachFeature)
                .forEach(device -> {
                    Optional<String> objection = BundleSelection.whyForOtherChips(built, List.of(device))
                            .map(text -> text.replaceFirst(
                                    "(?<=, not )\\S+$|(?<=, and )\\S+(?= does not)", BundleIndex.Fit.DEVICE));
                    Verdict verdict = new Verdict(
                            objection.orElse(null),
                            objection.isPresent()
                                    ? null
                                    : BundleSelection.presumption(built, device).orElse(null));
                    devices.computeIfAbsent(verdict, key -> new ArrayList<>()).add(device.id());
                });
        return devices.entrySet().stream()
                .map(group -> new BundleIndex.Fit(
                        group.getValue(),
                        group.getKey().objection(),
                        group.getKey().warning()))
                .toList();
    }

    /** Each of its features may be on, off or not stated. */
    private static Stream<Chip> withEachFeature(Chip chip) {
        List<String> names = chip.backend() == Backend.HIP
                ? ChipCatalog.standard()
                        .processor(chip.processor())
                        .orElseThrow()
                        .features()
                : List.of();
        return Lists.cartesianProduct(names.stream()
                        .map(name -> List.of("", name + "+", name + "-"))
                        .toList())
                .stream()
                .map(choice -> new Chip(
                        chip.backend(),
                        chip.processor(),
                        choice.stream().filter(feature -> !feature.isEmpty()).toList(),
                        chip.card()));
    }
}
