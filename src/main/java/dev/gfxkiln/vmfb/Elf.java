package dev.gfxkiln.vmfb;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The little that is needed of an ELF file: its header and its notes. */
final class Elf {
    static final int AMDGPU = 224;

    private static final int NOTE_SECTION = 7;
    private static final int EXECUTABLE = 4;
    private static final int ALLOCATED = 2;
    private static final int PROGRAM_SECTION = 1;
    private static final int MAX_NAME = 300;
    private static final Pattern DISPATCH = Pattern.compile("([\\w$]+?_dispatch_\\d++)[\\w$]*+");

    private final ByteBuffer image;
    private final ReadingBudget budget;

    Elf(ByteBuffer image, ReadingBudget budget) {
        this.image = image;
        this.budget = budget;
    }

    static boolean is(ByteBuffer image) {
        return Buffers.ascii(image, 0, 4).equals("\177ELF");
    }

    int machine() {
        return Buffers.u16(image, 18);
    }

    boolean is64Bit() {
        return image.get(4) == 2;
    }

    /** As a chip names it: the architecture, with the x86-64 level that the code needs. */
    String processor() {
        String architecture = architecture();
        if (!architecture.equals("x86_64")) {
            return architecture;
        }
        int level = sections(header -> (header.getLong(8) & EXECUTABLE) != 0).stream()
                .mapToInt(X86Level::of)
                .max()
                .orElse(1);
        return level == 1 ? architecture : architecture + "-v" + level;
    }

    private String architecture() {
        return switch (machine()) {
            case 3 -> "x86";
            case 40 -> "arm";
            case 62 -> "x86_64";
            case 183 -> "aarch64";
            case 243 -> is64Bit() ? "riscv64" : "riscv32";
            default -> "elf-machine-" + machine();
        };
    }

    int abiVersion() {
        return image.get(8) & 0xff;
    }

    /** Of a 64-bit file. */
    int flags() {
        return image.getInt(48);
    }

    /** The contents of a 64-bit file's notes with this owner and type. */
    List<ByteBuffer> notes(String owner, int type) {
        List<ByteBuffer> found = new ArrayList<>();
        for (ByteBuffer section : sections(header -> header.getInt(4) == NOTE_SECTION)) {
            ByteBuffer rest = section;
            while (rest.limit() > 0) {
                long content = 12 + aligned(Buffers.u32(rest, 0));
                long length = Buffers.u32(rest, 4);
                if (rest.getInt(8) == type
                        && Buffers.ascii(rest, 12, owner.length() + 1).equals(owner + "\0")) {
                    budget.keep(0);
                    found.add(Buffers.slice(rest, content, length));
                }
                rest = Buffers.from(rest, Math.min(rest.limit(), content + aligned(length)));
            }
        }
        return found;
    }

    /** How many dispatches a 64-bit library for the CPU names in its constants. IREE leaves them out at debug level 0. */
    int dispatches() {
        // A library of one dispatch is named after it too.
        Set<String> names = new HashSet<>();
        for (ByteBuffer constants : sections(header ->
                header.getInt(4) == PROGRAM_SECTION && (header.getLong(8) & (ALLOCATED | EXECUTABLE)) == ALLOCATED)) {
            for (int start = 0, end = 0; end < constants.limit(); end++) {
                if (constants.get(end) == 0) {
                    String text = end - start > MAX_NAME ? "" : Buffers.ascii(constants, start, end - start);
                    Matcher name = DISPATCH.matcher(text);
                    if (name.matches()) {
                        names.add(name.group(1));
                    }
                    start = end + 1;
                }
            }
        }
        return names.size();
    }

    /** The contents of a 64-bit file's sections, chosen by their headers. */
    private List<ByteBuffer> sections(Predicate<ByteBuffer> wanted) {
        List<ByteBuffer> found = new ArrayList<>();
        int entrySize = Buffers.u16(image, 58);
        int count = Buffers.u16(image, 60);
        budget.work(count);
        for (long index = 0; index < count; index++) {
            ByteBuffer header = Buffers.slice(image, image.getLong(40) + index * entrySize, entrySize);
            if (wanted.test(header)) {
                budget.work(header.getLong(32));
                found.add(Buffers.slice(image, header.getLong(24), header.getLong(32)));
            }
        }
        return found;
    }

    private static long aligned(long size) {
        return (size + 3) / 4 * 4;
    }
}
