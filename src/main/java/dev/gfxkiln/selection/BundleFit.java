package dev.gfxkiln.selection;

import dev.gfxkiln.chip.Chip;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Matches bundles with a chip that somebody has named or built for. */
public final class BundleFit {
    private BundleFit() {}

    /** The bundle for that very chip, or else the most specific one that runs wherever its code does. */
    public static <T> Optional<T> closest(List<T> bundles, Function<T, Chip> chipOf, Chip wanted) {
        return bundles.stream()
                .filter(bundle -> chipOf.apply(bundle).equals(wanted)
                        || chipOf.apply(bundle).serves(wanted))
                .max(Comparator.comparing((T bundle) -> chipOf.apply(bundle).equals(wanted))
                        .thenComparing(chipOf, BundleSelection.CLOSEST_CHIP));
    }
}
