package dev.gfxkiln.vmfb;

import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the executables among a vmfb's constants, in the layouts of 2024 and of today. */
final class Executables {
    /** Since IREE 3.9 a GPU executable starts with this much, led by its identifier. */
    private static final int HEADER = 64;

    private static final Set<String> IDENTIFIERS = Set.of("HIP1", "CDA1", "VKE1");
    private static final Pattern FORMAT = Pattern.compile("[a-z0-9-]{1,40}-fb");
    private static final Set<String> READ_FORMATS = Set.of("rocm-hsaco-fb", "cuda-nvptx-fb", "vulkan-spirv-fb");
    private static final Pattern PTX_TARGET = Pattern.compile("^\\.target (sm_\\d{2,3}[af]?)\\b", Pattern.MULTILINE);
    private static final Pattern PTX_VERSION = Pattern.compile("^\\.version (\\d+\\.\\d+)", Pattern.MULTILINE);
    private static final int SPIRV_MAGIC = 0x07230203;

    private final ReadingBudget budget;
    private int cpuDispatches;
    private final List<CodeObject> codeObjects = new ArrayList<>();
    private final List<Kernel> kernels = new ArrayList<>();
    private final Set<String> unreadFormats = new TreeSet<>();

    Executables(ReadingBudget budget) {
        this.budget = budget;
    }

    void offer(ByteBuffer constant) throws IOException {
        String start = Buffers.ascii(constant, 0, 48);
        if (FORMAT.matcher(start).matches()) {
            if (!READ_FORMATS.contains(start)) {
                unreadFormats.add(start);
            }
        } else if (Elf.is(constant)) {
            bareElf(new Elf(constant, budget), constant.limit());
        } else if (constant.limit() > HEADER) {
            ByteBuffer buffer = IDENTIFIERS.contains(start.substring(0, 4)) ? Buffers.from(constant, HEADER) : constant;
            switch (Buffers.ascii(buffer, 4, 4)) {
                case "HIP1" -> hip(FlatTable.root(buffer, budget));
                case "ROCM" -> hipOf2024(FlatTable.root(buffer, budget));
                case "CDA1" -> {
                    FlatTable root = FlatTable.root(buffer, budget);
                    cuda(images(root, 1, 1), entryNames(root));
                }
                case "CUDA" -> {
                    FlatTable root = FlatTable.root(buffer, budget);
                    cuda(List.of(root.vector(3, 1)), root.strings(0));
                }
                case "VKE1" -> {
                    FlatTable root = FlatTable.root(buffer, budget);
                    vulkan(images(root, 3, 4), entryNames(root));
                }
                case "SPVE" -> {
                    FlatTable root = FlatTable.root(buffer, budget);
                    vulkan(images(root, 3, 4), root.strings(0));
                }
                default -> {}
            }
        }
    }

    private static List<ByteBuffer> images(FlatTable root, int slot, int wordSize) {
        List<ByteBuffer> images = root.tables(slot).stream()
                .map(module -> module.vector(0, wordSize))
                .toList();
        if (images.isEmpty()) {
            throw new MalformedVmfb("one of its executables has no code");
        }
        return images;
    }

    private static List<String> entryNames(FlatTable root) {
        return root.tables(0).stream().map(entry -> entry.string(1)).toList();
    }

    private void hip(FlatTable root) throws IOException {
        Map<String, Integer> dynamicLds = new HashMap<>();
        root.tables(0).forEach(entry -> dynamicLds.put(entry.string(1), entry.integer(3)));
        for (ByteBuffer image : images(root, 1, 1)) {
            hsaco(image, dynamicLds);
        }
    }

    private void hipOf2024(FlatTable root) throws IOException {
        List<String> names = root.strings(0);
        ByteBuffer sizes = root.vector(2, 4);
        Map<String, Integer> dynamicLds = new HashMap<>();
        for (int index = 0; index < sizes.limit() / 4; index++) {
            dynamicLds.put(names.get(index), sizes.getInt(4 * index));
        }
        hsaco(root.vector(3, 1), dynamicLds);
    }

    private void hsaco(ByteBuffer image, Map<String, Integer> dynamicLds) throws IOException {
        Hsaco hsaco = new Hsaco(image, budget);
        codeObjects.add(hsaco.codeObject());
        kernels.addAll(hsaco.kernels(dynamicLds));
    }

    private void cuda(List<ByteBuffer> images, List<String> names) {
        for (ByteBuffer image : images) {
            budget.work(Math.min(image.limit(), 1024));
            String header = Buffers.ascii(image, 0, 1024);
            Matcher target = PTX_TARGET.matcher(header);
            Matcher version = PTX_VERSION.matcher(header);
            if (Elf.is(image)) {
                unreadFormats.add("cubin");
                return;
            }
            if (!target.find() || !version.find()) {
                throw new MalformedVmfb("its PTX names no target");
            }
            codeObjects.add(
                    new CodeObject(Backend.CUDA, target.group(1), List.of(), "ptx", version.group(1), image.limit()));
        }
        addKernels(names);
    }

    private void vulkan(List<ByteBuffer> images, List<String> names) {
        for (ByteBuffer image : images) {
            if (image.getInt(0) != SPIRV_MAGIC) {
                throw new MalformedVmfb("one of its shaders is not SPIR-V");
            }
            codeObjects.add(new CodeObject(
                    Backend.VULKAN, "", List.of(), "spirv", image.get(6) + "." + image.get(5), image.limit()));
        }
        addKernels(names);
    }

    private void addKernels(List<String> names) {
        Chip chip = codeObjects.get(codeObjects.size() - 1).target();
        names.forEach(name -> kernels.add(Kernel.named(name, chip)));
    }

    private void bareElf(Elf elf, int bytes) {
        if (elf.machine() == Elf.AMDGPU) {
            // For IREE's amdgpu driver, which cannot stand in for hip.
            unreadFormats.add("amdgpu-hsaco");
        } else {
            codeObjects.add(new CodeObject(Backend.CPU, elf.processor(), List.of(), "elf", null, bytes));
            cpuDispatches += elf.is64Bit() ? elf.dispatches() : 0;
        }
    }

    @Nullable
    Integer dispatches() {
        int count = kernels.size() + cpuDispatches;
        return count == 0 && !isEmpty() ? null : Integer.valueOf(count);
    }

    boolean isEmpty() {
        return codeObjects.isEmpty() && unreadFormats.isEmpty();
    }

    List<String> chips() {
        return codeObjects.stream().map(code -> code.target().id()).distinct().toList();
    }

    List<CodeObject> codeObjects() {
        return List.copyOf(codeObjects);
    }

    List<Kernel> kernels() {
        return List.copyOf(kernels);
    }

    List<String> unreadFormats() {
        return List.copyOf(unreadFormats);
    }

    List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (isEmpty()) {
            notes.add("It has no compiled kernel, so nothing in it names a chip.");
        }
        if (has(Backend.VULKAN)) {
            notes.add("SPIR-V names no chip: code for vulkan:gfx1030 looks like code for portable vulkan. Only loading"
                    + " it shows that a device has the features that it needs.");
        }
        if (has(Backend.CPU)) {
            notes.add("An x86-64 level is read from the instructions. Extensions beyond the levels, such as VNNI, and"
                    + " the instruction sets of other architectures, are not told apart.");
        }
        return notes;
    }

    private boolean has(Backend backend) {
        return codeObjects.stream().anyMatch(code -> code.backend() == backend);
    }
}
