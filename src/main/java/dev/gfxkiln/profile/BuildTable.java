package dev.gfxkiln.profile;

import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.document.ShippedData;
import java.util.List;
import java.util.Optional;

/** Which pinned release builds which chip, from {@code flags-profiles/builds.yaml}. The order is that of preference. */
public record BuildTable(int formatVersion, List<Release> releases) {
    /** The one refusal that depends on the model, since the compiler does take the chip. */
    public static final String CRASHES = "it crashes on a matmul for this chip";

    private static final class Shipped {
        static final BuildTable TABLE = ShippedData.yaml("builds.yaml", BuildTable.class);
    }

    /**
     * One release.
     *
     * @param features it can be asked for xnack and sramecc
     * @param crashes chips that it accepts and then crashes on
     */
    public record Release(String version, boolean features, List<String> chips, List<String> crashes) {
        /** Why it cannot build the chip; empty when it can. */
        public Optional<String> refusal(Chip chip) {
            String bare = new Chip(chip.backend(), chip.processor(), List.of(), chip.card()).id();
            if (!chips.contains(bare)) {
                return Optional.of(crashes.contains(bare) ? CRASHES : "it has no such target");
            }
            return features || chip.features().isEmpty()
                    ? Optional.empty()
                    : Optional.of("it cannot be asked for target features");
        }
    }

    public static BuildTable standard() {
        return Shipped.TABLE;
    }

    public Optional<Release> release(String version) {
        return releases.stream()
                .filter(release -> release.version().equals(version))
                .findFirst();
    }

    /** The releases that build the chip. The first is the one pinned for it. */
    public List<String> builders(Chip chip) {
        return releases.stream()
                .filter(release -> release.refusal(chip).isEmpty())
                .map(Release::version)
                .toList();
    }
}
