package dev.gfxkiln.vmfb;

import com.google.common.base.Splitter;
import java.nio.ByteBuffer;
import java.util.BitSet;

/**
 * Finds the least x86-64 level that has every instruction of some machine code. IREE records no instruction set in a
 * vmfb, so the code is walked: the length of each instruction follows from the opcode maps in volume 2 of Intel's
 * manual. LLVM keeps no data between x86 instructions.
 */
final class X86Level {
    private static final int HIGHEST = 4;

    private static final BitSet PREFIX = opcodes("26 2e 36 3e 40-4f 64-67 f0 f2 f3");
    private static final BitSet HAS_OPERAND = opcodes(
            "00-03 08-0b 10-13 18-1b 20-23 28-2b 30-33 38-3b 63 69 6b 80-8f c0 c1 c6 c7 d0-d3 d8-df f6 f7 fe ff");
    private static final BitSet BYTE_FOLLOWS =
            opcodes("04 0c 14 1c 24 2c 34 3c 6a 6b 70-80 83 a8 b0-b7 c0 c1 c6 cd e0-e7 eb f6");
    private static final BitSet WORD_FOLLOWS = opcodes("05 0d 15 1d 25 2d 35 3d 68 69 81 a9 b8-bf c7 e8 e9 f7");

    // After the escape 0f, or in the first map of VEX.
    private static final BitSet ESCAPED_WITHOUT_OPERAND = opcodes("05-09 0b 0e 30-37 77 80-8f a0-a2 a8-aa c8-cf");
    private static final BitSet ESCAPED_BYTE_FOLLOWS = opcodes("70-73 a4 ac ba c2 c4-c6");
    private static final BitSet SSE3_AND_POPCNT = opcodes("7c 7d b8 d0 f0");
    /** AVX-512's mask registers are moved by instructions that are encoded as AVX's are. */
    private static final BitSet MASKS = opcodes("41 42 44-47 4a 4b 90-93 98 99");

    private final ByteBuffer code;
    private int at;

    private X86Level(ByteBuffer code) {
        this.code = code;
    }

    static int of(ByteBuffer code) {
        X86Level walk = new X86Level(code);
        int level = 1;
        while (walk.at < code.limit() && level < HIGHEST) {
            level = Math.max(level, walk.instruction());
        }
        return level;
    }

    /** Steps over one instruction, and returns its level. */
    private int instruction() {
        int word = 4;
        int repeat = 0;
        boolean wide = false;
        int opcode = next();
        for (; PREFIX.get(opcode); opcode = next()) {
            word = opcode == 0x66 ? 2 : word;
            repeat = opcode == 0xf2 || opcode == 0xf3 ? opcode : repeat;
            wide = (opcode & 0xf8) == 0x48;
        }
        return switch (opcode) {
            case 0x62 -> HIGHEST;
            case 0xc4 -> vex(next() & 0x1f);
            case 0xc5 -> vex(1);
            case 0x0f -> escaped(repeat);
            default -> plain(opcode, wide ? 4 : word, wide);
        };
    }

    private int plain(int opcode, int word, boolean wide) {
        int extension = HAS_OPERAND.get(opcode) ? operand() : 0;
        // Of the group of test, not, neg, mul and div, only test has a constant.
        if ((opcode & 0xfe) == 0xf6 && extension > 1) {
            return 1;
        }
        if ((wide && (opcode & 0xf8) == 0xb8) || (opcode & 0xfc) == 0xa0) {
            at += 8;
        } else if (WORD_FOLLOWS.get(opcode)) {
            at += word;
        } else if (BYTE_FOLLOWS.get(opcode)) {
            at += 1;
        }
        return 1;
    }

    private int escaped(int repeat) {
        int opcode = next();
        if (opcode == 0x38 || opcode == 0x3a) {
            boolean movbe = (next() & 0xfe) == 0xf0 && opcode == 0x38 && repeat == 0;
            operand();
            at += opcode == 0x3a ? 1 : 0;
            return movbe ? 3 : 2;
        }
        if (!ESCAPED_WITHOUT_OPERAND.get(opcode)) {
            operand();
        }
        at += (opcode & 0xf0) == 0x80 ? 4 : ESCAPED_BYTE_FOLLOWS.get(opcode) ? 1 : 0;
        boolean lzcnt = opcode == 0xbd && repeat == 0xf3;
        boolean duplicates = (opcode == 0x12 || opcode == 0x16) && repeat != 0;
        return lzcnt ? 3 : duplicates || SSE3_AND_POPCNT.get(opcode) ? 2 : 1;
    }

    private int vex(int map) {
        at++;
        int opcode = next();
        if (map != 1 || !ESCAPED_WITHOUT_OPERAND.get(opcode)) {
            operand();
        }
        at += map == 3 || (map == 1 && ESCAPED_BYTE_FOLLOWS.get(opcode)) ? 1 : 0;
        return (map == 1 && MASKS.get(opcode)) || (map == 3 && (opcode & 0xfc) == 0x30) ? HIGHEST : 3;
    }

    /** Steps over a ModR/M byte with its index and displacement, and returns its middle field. */
    private int operand() {
        int operand = next();
        int mode = operand >> 6;
        int base = mode != 3 && (operand & 7) == 4 ? next() & 7 : operand & 7;
        at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
        return operand >> 3 & 7;
    }

    private int next() {
        return at++ < code.limit() ? code.get(at - 1) & 0xff : 0;
    }

    private static BitSet opcodes(String ranges) {
        BitSet set = new BitSet(256);
        for (String range : Splitter.on(' ').split(ranges)) {
            set.set(
                    Integer.parseInt(range.substring(0, 2), 16),
                    Integer.parseInt(range.substring(range.length() - 2), 16) + 1);
        }
        return set;
    }
}
