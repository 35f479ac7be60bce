package dev.gfxkiln.profile;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.chip.Chip;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The flags that select a chip. They are code, not profile data, because no profile may change what a chip means. */
public final class TargetFlags {
    private TargetFlags() {}

    /** The bare flags that select {@code chip} on that release. Whether the release can build it is another question. */
    public static List<String> plain(Chip chip, String toolchainVersion) {
        boolean dated = Versions.within(toolchainVersion, "<2.9");
        return switch (chip.backend()) {
            case HIP -> hip(chip, toolchainVersion, dated);
            case CUDA ->
                dated
                        ? List.of(
                                "--iree-hal-target-backends=cuda",
                                "--iree-hal-cuda-llvm-target-arch=" + chip.processor())
                        : List.of("--iree-hal-target-device=cuda", "--iree-cuda-target=" + chip.processor());
            case VULKAN -> vulkan(chip, dated);
            case CPU -> cpu(chip, toolchainVersion);
        };
    }

    private static List<String> hip(Chip chip, String version, boolean dated) {
        String target = Objects.requireNonNullElse(chip.card(), chip.processor());
        String prefix = Versions.within(version, ">=2.9, <3.11") ? "--iree-hip-target" : "--iree-rocm-target";
        List<String> flags = new ArrayList<>(
                dated
                        ? List.of("--iree-hal-target-backends=rocm", prefix + "-chip=" + target)
                        : List.of("--iree-hal-target-device=hip", prefix + "=" + target));
        // The oldest release has no flag for features: see BuildTable.
        if (!chip.features().isEmpty() && Versions.within(version, ">20240410")) {
            flags.add(prefix + "-features="
                    + chip.features().stream()
                            .map(feature -> feature.replaceFirst("(.*)(.)", "$2$1"))
                            .collect(joining(",")));
        }
        return List.copyOf(flags);
    }

    private static List<String> vulkan(Chip chip, boolean dated) {
        String device = dated ? "--iree-hal-target-backends=vulkan-spirv" : "--iree-hal-target-device=vulkan";
        return chip.processor().isEmpty()
                ? List.of(device)
                : List.of(device, "--iree-vulkan-target=" + chip.processor());
    }

    /** "generic" is the architecture's baseline. Left unsaid it is the same, but with a warning. */
    static String llvmCpu(Chip chip) {
        return chip.cpuLevel() == 1 ? "generic" : chip.processor().replace('_', '-');
    }

    private static List<String> cpu(Chip chip, String version) {
        List<String> flags = new ArrayList<>(
                Versions.within(version, "<2.9")
                        ? List.of("--iree-hal-target-backends=llvm-cpu")
                        : List.of(
                                "--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"));
        flags.add("--iree-llvmcpu-target-triple=" + chip.architecture() + "-unknown-unknown-eabi-elf");
        flags.add("--iree-llvmcpu-target-cpu=" + llvmCpu(chip));
        return List.copyOf(flags);
    }
}
