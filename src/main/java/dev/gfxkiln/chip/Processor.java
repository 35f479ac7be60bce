package dev.gfxkiln.chip;

import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the chip catalogue.
 *
 * @param waveSize lanes in a wave as IREE compiles for it; 0 for a CPU
 * @param f8 the 8-bit float types that its matrix unit takes, as MLIR spells them
 * @param features the target features that it can have on or off: sramecc, xnack
 * @param usualFeatures what its bare name stands for, where no pinned release builds code that runs either way
 * @param minimumRocm the first ROCm release that supports it, where that is known
 * @param elfMachine the low byte of {@code e_flags} in its code objects
 * @param cards the cards that IREE takes as targets of their own, each with its marketing name
 * @param products the other marketing names that it is sold under
 * @param members for a generic target, the processors that run its code
 * @param cpuFlags for a CPU level, what it needs beyond the level before it
 */
public record Processor(
        String name,
        Backend backend,
        String family,
        MatrixUnit matrix,
        int waveSize,
        List<String> f8,
        List<String> features,
        List<String> usualFeatures,
        boolean integrated,
        @Nullable String minimumRocm,
        @Nullable Integer elfMachine,
        Map<String, String> cards,
        List<String> products,
        List<String> members,
        List<String> aliases,
        List<String> cpuFlags) {
    public Processor {
        if (!name.matches(backend == Backend.CUDA ? "sm_\\d{2,4}" : "[a-z][a-z0-9_-]{0,39}")) {
            throw Failure.badInput("'" + name + "' cannot name a processor. Write it like gfx1100 or sm_80.");
        }
    }

    public boolean generic() {
        return !members.isEmpty();
    }

    /** The chip with no card and no features. */
    public Chip chip() {
        return new Chip(backend, name, List.of(), null);
    }
}
