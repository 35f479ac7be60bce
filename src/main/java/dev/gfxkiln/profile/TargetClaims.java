package dev.gfxkiln.profile;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.failure.Failure;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** Flags that say what to build for. The chip settles that, so each either repeats it or contradicts it. */
final class TargetClaims {
    private static final Map<Backend, Set<String>> DEVICE_WORDS = Map.of(
            Backend.HIP, Set.of("hip", "rocm"),
            Backend.CUDA, Set.of("cuda"),
            Backend.VULKAN, Set.of("vulkan", "vulkan-spirv"),
            Backend.CPU, Set.of("local", "llvm-cpu"));

    private static final Map<String, BiPredicate<Chip, String>> AGREES = Map.ofEntries(
            Map.entry("iree-hal-target-backends", TargetClaims::device),
            Map.entry("iree-hal-target-device", TargetClaims::device),
            Map.entry("iree-hal-local-target-device-backends", TargetClaims::device),
            Map.entry("iree-rocm-target", processor(Backend.HIP)),
            Map.entry("iree-rocm-target-chip", processor(Backend.HIP)),
            Map.entry("iree-hip-target", processor(Backend.HIP)),
            Map.entry("iree-rocm-target-features", TargetClaims::features),
            Map.entry("iree-hip-target-features", TargetClaims::features),
            Map.entry("iree-cuda-target", processor(Backend.CUDA)),
            Map.entry("iree-hal-cuda-llvm-target-arch", processor(Backend.CUDA)),
            Map.entry("iree-vulkan-target", processor(Backend.VULKAN)),
            Map.entry(
                    "iree-vulkan-target-triple",
                    (chip, value) -> processor(Backend.VULKAN).test(chip, value.replaceFirst("-.*", ""))),
            Map.entry("iree-llvmcpu-target-triple", (chip, value) -> value.startsWith(chip.architecture() + "-")),
            Map.entry("iree-llvmcpu-target-cpu", (chip, value) -> value.equals(TargetFlags.llvmCpu(chip))),
            Map.entry("iree-llvmcpu-target-cpu-features", (chip, value) -> value.isEmpty()));

    private TargetClaims() {}

    static boolean isClaim(Argument flag) {
        return AGREES.containsKey(flag.name());
    }

    /** Notes that the chip's own flags stand for this one, or refuses it. */
    static void absorb(Argument flag, Chip chip, Notes notes) {
        boolean aboutCpu = flag.name().startsWith("iree-llvmcpu-");
        if (aboutCpu && chip.backend() != Backend.CPU) {
            notes.note(flag + " is left out: it has no effect on a build for " + chip.id() + ".");
        } else if (requireNonNull(AGREES.get(flag.name()))
                .test(chip, Objects.requireNonNullElse(flag.value(), "").toLowerCase(Locale.ROOT))) {
            notes.note(flag + " agrees with the chip " + chip.id() + ", whose own flags take its place.");
        } else {
            throw Failure.badInput(flag + " contradicts the chip " + chip.id()
                    + ". Leave the flag out: --chip alone says what to build for."
                    + (aboutCpu ? " For this machine's instruction sets, that is --chip cpu:host." : ""));
        }
    }

    private static boolean device(Chip chip, String value) {
        return requireNonNull(DEVICE_WORDS.get(chip.backend())).contains(value.replaceFirst("\\[0]$", ""));
    }

    private static BiPredicate<Chip, String> processor(Backend backend) {
        return (chip, value) -> chip.backend() == backend
                && (value.equals(chip.processor()) || value.equals(chip.card()) || isOfFamily(chip, value));
    }

    /** IREE takes a family, such as rdna3, for a target. To it RDNA 3.5 is RDNA 3. */
    private static boolean isOfFamily(Chip chip, String value) {
        return ChipCatalog.standard()
                .processor(chip.processor())
                .filter(processor ->
                        processor.family().replaceFirst("\\..*", "").equals(value))
                .isPresent();
    }

    private static boolean features(Chip chip, String value) {
        return chip.backend() == Backend.HIP
                && Stream.of(value.split(","))
                        .allMatch(feature -> chip.features().contains(feature.replaceFirst("^([+-])(.*)", "$2$1")));
    }
}
