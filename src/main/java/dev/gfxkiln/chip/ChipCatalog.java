package dev.gfxkiln.chip;

import com.google.common.base.Suppliers;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Resources;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The chips that gfxkiln knows, from {@code flags-profiles/chips.yaml}, and the ways to write them. */
public final class ChipCatalog {
    /** Names a file in the format of chips.yaml whose processors are added, or replace those of the same name. */
    public static final String EXTRA_FILE_SETTING = "GFXKILN_CHIPS_FILE";

    private static final int MAX_NAME_LENGTH = 100;
    private static final String TRIPLE = "amdgcn-amd-amdhsa--";
    private static @Nullable ChipCatalog standard;

    private final Map<String, Processor> processors = new LinkedHashMap<>();
    private final Map<String, Chip> spellings = new LinkedHashMap<>();
    private final Map<Integer, String> elfMachines = new HashMap<>();
    private final Supplier<ProductNames> productNames = Suppliers.memoize(() -> new ProductNames(processors.values()));

    record Content(int formatVersion, List<Processor> processors, Map<String, Integer> olderElfMachines) {}

    private ChipCatalog(List<Content> contents) {
        for (Content content : contents) {
            content.processors().forEach(processor -> processors.put(processor.name(), processor));
            content.olderElfMachines().forEach((name, machine) -> elfMachines.put(machine, name));
        }
        spellings.put("vulkan", Chip.PORTABLE_VULKAN);
        processors.values().forEach(this::index);
    }

    public static synchronized ChipCatalog standard() {
        if (standard == null) {
            String extra = System.getenv(EXTRA_FILE_SETTING);
            standard = extra == null || extra.isBlank() ? new ChipCatalog(List.of(shipped())) : with(Path.of(extra));
        }
        return standard;
    }

    /** The shipped chips, and those of one more file. */
    static ChipCatalog with(Path extra) {
        return new ChipCatalog(List.of(shipped(), Documents.yaml(extra, Content.class)));
    }

    private static Content shipped() {
        return Resources.yaml("flags-profiles/chips.yaml", Content.class);
    }

    private void index(Processor processor) {
        Chip chip = processor.chip();
        spellings.put(chip.id(), chip);
        processor.aliases().forEach(alias -> spellings.put(chip.id().replace(processor.name(), alias), chip));
        processor
                .cards()
                .keySet()
                .forEach(card -> spellings.put(card, new Chip(chip.backend(), processor.name(), List.of(), card)));
        if (processor.backend() == Backend.HIP && !processor.generic()) {
            Chip vulkan = new Chip(Backend.VULKAN, processor.name(), List.of(), null);
            spellings.put(vulkan.id(), vulkan);
        }
        if (processor.elfMachine() != null) {
            elfMachines.put(processor.elfMachine(), processor.name());
        }
    }

    /** Reads a chip in any letter case. A bare {@code cpu} is this machine's architecture. */
    public Chip parse(String typed) {
        if (typed.length() > MAX_NAME_LENGTH) {
            throw Failure.badInput("A chip's name has at most " + MAX_NAME_LENGTH + " characters.");
        }
        String name = typed.strip()
                .toLowerCase(Locale.ROOT)
                .transform(lower -> lower.startsWith(TRIPLE) ? lower.substring(TRIPLE.length()) : lower);
        Chip whole = spellings.get(name.equals("cpu") ? "cpu:" + System.getProperty("os.arch") : name);
        if (whole != null) {
            return whole;
        }
        List<String> parts = List.of(name.split(":", -1));
        Chip chip = spellings.get(parts.get(0));
        if (chip == null || chip.backend() != Backend.HIP) {
            throw Failure.badInput(
                    "Unknown chip '" + typed.strip() + "'." + hint(name) + " `gfxkiln chips` lists them.");
        }
        List<String> features = parts.subList(1, parts.size());
        features.forEach(feature -> checkFeature(typed, chip, feature, features));
        return new Chip(Backend.HIP, chip.processor(), features, chip.card());
    }

    private void checkFeature(String typed, Chip chip, String feature, List<String> all) {
        List<String> valid = processor(chip.processor()).orElseThrow().features().stream()
                .flatMap(name -> Stream.of(name + "+", name + "-"))
                .toList();
        if (!valid.contains(feature)) {
            throw Failure.badInput("Chip '" + typed + "': " + chip.processor() + " has no feature '" + feature + "'. "
                    + (valid.isEmpty() ? "Write just " + chip.id() : "It takes " + String.join(", ", valid)) + ".");
        }
        if (all.contains(Chip.opposite(feature))) {
            throw Failure.badInput(
                    "Chip '" + typed + "' has both " + feature + " and " + Chip.opposite(feature) + ". Keep one.");
        }
    }

    private String hint(String name) {
        if (name.equals(HostCpu.NAME)) {
            return " Only a client knows its own CPU, so name the level here, such as cpu:x86_64-v3.";
        }
        List<String> family = processors.values().stream()
                .filter(processor -> processor.family().equals(name) && !processor.generic())
                .map(Processor::name)
                .toList();
        if (!family.isEmpty()) {
            return " That is a family, and code is built for one of its chips: " + String.join(", ", family) + ".";
        }
        List<Chip> named = named(name);
        if (!named.isEmpty()) {
            String prefix = name.startsWith("vulkan") ? "vulkan:" : "";
            return named.stream()
                    .map(chip -> prefix + chip.processor())
                    .collect(Collectors.joining(" or ", " That product is ", "."));
        }
        return Nearest.hint(
                name,
                Stream.concat(Stream.of("cpu"), spellings.keySet().stream()).toList());
    }

    public Optional<Processor> processor(String name) {
        return Optional.ofNullable(processors.get(name.toLowerCase(Locale.ROOT)));
    }

    /** Every entry in the file's order: AMD chips, generic targets, CUDA and CPU architectures. */
    public List<Processor> processors() {
        return List.copyOf(processors.values());
    }

    /** What can be asked for, without features or generic targets: each processor with its cards, by back end. */
    public List<Chip> chips() {
        return spellings.values().stream()
                .distinct()
                .filter(chip ->
                        processor(chip.processor()).filter(Processor::generic).isEmpty())
                .sorted(Comparator.comparing(Chip::backend))
                .toList();
    }

    /** The processor whose code objects have this low byte in {@code e_flags}. */
    public Optional<String> processorOfElfMachine(int machine) {
        return Optional.ofNullable(elfMachines.get(machine));
    }

    /** The chips that a marketing name can mean. Only a list of one is a sure answer. */
    public List<Chip> named(String marketingName) {
        return productNames.get().chipsIn(marketingName);
    }
}
