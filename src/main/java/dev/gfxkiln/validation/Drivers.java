package dev.gfxkiln.validation;

import dev.gfxkiln.chip.Backend;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The names of IREE's HAL drivers. */
public final class Drivers {
    public static final String HIP = "hip";
    public static final String CUDA = "cuda";
    public static final String VULKAN = "vulkan";
    public static final String CPU = "local-task";
    public static final List<String> ALL = List.of(HIP, CUDA, VULKAN, CPU);

    private Drivers() {}

    public static String of(Backend backend) {
        return backend == Backend.CPU ? CPU : backend.word();
    }

    /** The other driver that can load the same executables. Only some builds of the runtime have {@code rocm}. */
    static Optional<String> sibling(String driver) {
        return Optional.ofNullable(Map.of(CPU, "local-sync", HIP, "rocm").get(driver));
    }
}
