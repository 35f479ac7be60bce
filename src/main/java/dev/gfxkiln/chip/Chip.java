package dev.gfxkiln.chip;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What code is built for, or what a device is. {@link ChipCatalog#parse} reads one.
 *
 * @param processor such as gfx90a, sm_80 or x86_64; empty for portable Vulkan
 * @param features such as {@code xnack-}, sorted; one that is left out means "either" in code and "not known" in a device
 * @param card a card that IREE takes as a target of its own, such as w7900
 */
public record Chip(
        Backend backend,
        String processor,
        List<String> features,
        @Nullable String card) {
    public static final Chip PORTABLE_VULKAN = new Chip(Backend.VULKAN, "", List.of(), null);

    private static final Pattern CPU_LEVEL = Pattern.compile(".+-v[2-9]");

    public Chip {
        features = features.stream().distinct().sorted().toList();
    }

    /** The canonical spelling, which {@link ChipCatalog#parse} reads back. */
    public String id() {
        return switch (backend) {
            case HIP ->
                (card == null ? processor : card)
                        + features.stream().map(feature -> ":" + feature).collect(joining());
            case CUDA -> processor;
            case VULKAN -> processor.isEmpty() ? "vulkan" : "vulkan:" + processor;
            case CPU -> "cpu:" + processor;
        };
    }

    /** The processor without a CPU's level: x86_64 for x86_64-v3. */
    public String architecture() {
        return cpuLevel() == 1 ? processor : processor.substring(0, processor.length() - "-v2".length());
    }

    /** 3 for x86_64-v3. It is 1 for a portable CPU, and for any other chip. */
    public int cpuLevel() {
        return backend == Backend.CPU && CPU_LEVEL.matcher(processor).matches()
                ? processor.charAt(processor.length() - 1) - '0'
                : 1;
    }

    public Chip withoutCard() {
        return new Chip(backend, processor, features, null);
    }

    /** Why code built for this chip cannot run on {@code device}; empty when it can. Cards play no part. */
    public Optional<String> misfit(Chip device) {
        String contrast = "built for " + withoutCard().id() + ", not "
                + device.withoutCard().id();
        if (backend != device.backend) {
            return Optional.of("another back end: " + contrast);
        }
        boolean processorFits = switch (backend) {
            case HIP -> processor.equals(device.processor) || covers(device.processor);
            case CUDA -> computeCapability() <= device.computeCapability();
            case VULKAN -> processor.isEmpty() || processor.equals(device.processor);
            case CPU -> architecture().equals(device.architecture()) && cpuLevel() <= device.cpuLevel();
        };
        if (!processorFits) {
            boolean later = backend == Backend.CUDA || architecture().equals(device.architecture());
            return Optional.of((later ? "a later chip: " : "another chip: ") + contrast);
        }
        return features.stream()
                .filter(feature -> !device.features.contains(feature))
                .findFirst()
                .map(feature -> "needs " + feature
                        + (device.features.contains(opposite(feature))
                                ? ", and the device has " + opposite(feature)
                                : ", and " + device.id() + " does not say that it has it"));
    }

    /** Whether code for this chip may be served to the device: it runs there, and is not for another card. */
    public boolean serves(Chip device) {
        return misfit(device.presumed()).isEmpty() && (card == null || card.equals(device.card));
    }

    /** Whether this, as a person wrote it in a condition or a filter, takes in the other's card and features. */
    public boolean includes(Chip other) {
        return backend == other.backend
                && processor.equals(other.processor)
                && (card == null || card.equals(other.card))
                && other.features.containsAll(features);
    }

    @Override
    public String toString() {
        return id();
    }

    static String opposite(String feature) {
        return feature.substring(0, feature.length() - 1) + (feature.endsWith("+") ? "-" : "+");
    }

    /**
     * This device with its processor's usual features where it states none. Some gfx9 chips can be built only with their
     * features fixed, and would otherwise fit no device that is known by its bare name.
     */
    public Chip presumed() {
        Stream<String> usual = ChipCatalog.standard().processor(processor).stream()
                .filter(entry -> backend == Backend.HIP)
                .flatMap(entry -> entry.usualFeatures().stream())
                .filter(feature -> !features.contains(opposite(feature)));
        return new Chip(
                backend, processor, Stream.concat(features.stream(), usual).toList(), card);
    }

    private boolean covers(String member) {
        return ChipCatalog.standard()
                .processor(processor)
                .filter(generic -> generic.members().contains(member))
                .isPresent();
    }

    private int computeCapability() {
        return Integer.parseInt(processor.replaceAll("\\D", ""));
    }
}
