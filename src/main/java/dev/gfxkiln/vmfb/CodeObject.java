package dev.gfxkiln.vmfb;

import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One compiled executable in a vmfb.
 *
 * @param chip the bare processor; empty for Vulkan
 * @param format hsaco, ptx, spirv or elf
 * @param version of that format: an HSACO's code object version, which sets the oldest ROCm that loads it
 */
public record CodeObject(
        Backend backend,
        String chip,
        List<String> features,
        String format,
        @Nullable String version,
        long bytes) {
    public Chip target() {
        return new Chip(backend, chip, features, null);
    }
}
