package dev.gfxkiln.vmfb;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.failure.Failure;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a vmfb's own bytes say about it.
 *
 * @param bytecodeVersion such as 17.0; a runtime loads only its own major version
 * @param chips every chip that it has code for, in canonical spelling
 * @param functions the exported ones, without the initializer
 * @param parameters the weights that it reads when it is loaded
 * @param parametersComplete false when it also reads weights whose names could not be found
 * @param hasInitializer it exports {@code __init}
 * @param dispatches how many distinct kernels it has, those for the CPU included; null where they have no names
 * @param unreadFormats formats of executables that gfxkiln cannot look into, such as {@code metal-msl-fb}
 * @param notes what the bytes cannot show
 */
public record Vmfb(
        String module,
        String bytecodeVersion,
        List<Dependency> dependencies,
        List<String> chips,
        List<Function> functions,
        List<Parameter> parameters,
        boolean parametersComplete,
        boolean hasInitializer,
        List<CodeObject> codeObjects,
        List<Kernel> kernels,
        @Nullable Integer dispatches,
        List<String> unreadFormats,
        List<String> notes) {
    /** A module of the runtime, such as {@code hal}, and the least version of it that will do. */
    public record Dependency(String name, int minimumVersion) {}

    /**
     * @param inputs MLIR types, such as {@code tensor<1x?xf32>}; {@code !vm.ref<?>} where the vmfb does not say
     * @param async its last two inputs are fences, which IREE's tools supply by themselves
     */
    public record Function(String name, List<String> inputs, List<String> results, boolean async) {}

    /**
     * @param scope empty for the unnamed scope
     * @param bytes how much of it is read; 0 when that is settled only at run time
     */
    public record Parameter(String scope, String key, long bytes) {}

    /** Reads a vmfb without loading it into the heap. One that is cut off or garbled is a {@link Failure}. */
    public static Vmfb read(Path file) {
        return read(file, file.toString());
    }

    /** @param name what messages call the file */
    public static Vmfb read(Path file, String name) {
        return read(file, name, bytes -> {});
    }

    /** @param keeping is told how much the reading will have put in the heap, before each step; it may refuse by throwing */
    public static Vmfb read(Path file, String name, LongConsumer keeping) {
        return ModuleReader.read(file, name, keeping);
    }

    /**
     * Why this is not what a compile for {@code asked} should give; empty when every code object is for exactly that
     * processor and those features. Neither a card nor the GPU behind Vulkan leaves a mark that could be checked.
     */
    public Optional<String> notBuiltFor(Chip asked) {
        if (!unreadFormats.isEmpty()) {
            return Optional.of("it has code in the format " + String.join(" and ", unreadFormats)
                    + ", which is not that of " + asked.id());
        }
        String wanted = asked.backend() == Backend.VULKAN
                ? Chip.PORTABLE_VULKAN.id()
                : asked.withoutCard().id();
        // A small kernel for a CPU level may use nothing that a lower one lacks.
        if (asked.backend() == Backend.CPU
                ? codeObjects.stream()
                        .allMatch(code -> code.target().misfit(asked).isEmpty())
                : chips.stream().allMatch(wanted::equals)) {
            return Optional.empty();
        }
        return Optional.of("it has code for " + String.join(" and ", chips) + ", not "
                + (chips.contains(wanted) ? "only " : "") + "for " + asked.id());
    }

    /** Why {@code device} cannot run this, as far as the bytes tell; empty when it can. */
    public Optional<String> misfit(Chip device) {
        List<Chip> all = codeObjects.stream().map(CodeObject::target).distinct().toList();
        List<Chip> candidates =
                all.stream().filter(chip -> chip.backend() == device.backend()).toList();
        if (all.isEmpty() && !unreadFormats.isEmpty()) {
            return Optional.of("another back end: its code is in the format " + String.join(" and ", unreadFormats));
        }
        Optional<String> reason = (candidates.isEmpty() ? all : candidates)
                .stream()
                        .flatMap(chip -> chip.misfit(device.presumed()).stream())
                        .findFirst();
        return candidates.size() < 2 || device.backend() == Backend.CPU
                ? reason
                : reason.map(text ->
                        "it has code for " + candidates.stream().map(Chip::id).collect(joining(" and "))
                                + ", and the runtime takes the first whatever the device is");
    }
}
