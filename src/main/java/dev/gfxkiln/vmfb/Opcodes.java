package dev.gfxkiln.vmfb;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The operands of the VM's instructions, from IREE's runtime/src/iree/vm/bytecode/verifier.c. In a layout, {@code a}
 * is a 4-byte attribute, {@code o} an operand register, {@code r} a result register, {@code O} and {@code R} lists of
 * those, {@code v} a list of sizes, {@code b} a branch, {@code B} a table of branches and {@code s} a string.
 */
final class Opcodes {
    static final int INTEGER_ZERO = 0x0c;
    static final int INTEGER = 0x0d;
    static final int LONG_ZERO = 0x0e;
    static final int LONG = 0x0f;
    static final int NULL = 0x10;
    static final int CONSTANT = 0x11;
    static final int RETURN = 0x5a;
    static final int FAIL = 0x5b;
    static final int BLOCK = 0x79;
    static final int ASSIGN = 0x86;
    static final int FLOAT_PREFIX = 0xe0;
    static final Set<Integer> CALLS = Set.of(0x58, 0x59, 0x87, 0x88);

    private static final Map<Integer, String> CORE = table("""
        - 79
        r 0c 0e 10
        ar 00 04 0d 11 5c
        ao 01 05
        aar 08 0f
        aao 09
        oar 0a 82
        oao 0b
        aor 12
        ooar 1a
        oaoor 1e
        ooOr 1f 20
        oaoOr 21
        oo 03 07 13 15
        ooo 17 19 1b 68-6b
        oooo 71-74
        ooooo 6f
        or 02 06 14 32 36 40-48 4d 52 55 6e 75-78 86
        oor 16 18 22-28 2a-30 33-35 37-3f 49-4c 4e-51 53 54 62-67 6c 7a-81
        ooor 1c 1d 29 31 84
        oooor 6d
        ooooor 70
        b 56 5d 61
        ob 60
        obb 57
        obB 83
        aOR 58
        avOR 59
        aOaR 87
        avOaR 88
        O 5a 85
        os 5b
        sO 5e 5f
        """);

    private static final Map<Integer, String> FLOAT = table("""
        r 04
        ar 00 05
        ao 01
        oo 03
        ooo 07 34
        oooo 35
        ooOr 09
        or 02 10-1a 1c-24 26-29 32 36 39-3d
        oor 06 0a-0e 1b 25 2a-31 33 37 38
        ooor 08 0f
        """);

    private Opcodes() {}

    /** A new major version may lay its instructions out in another way. */
    static boolean know(int majorVersion) {
        return majorVersion >= 15 && majorVersion <= 17;
    }

    static @Nullable String layout(int opcode) {
        return CORE.get(opcode);
    }

    static @Nullable String floatLayout(int opcode) {
        return FLOAT.get(opcode);
    }

    private static Map<Integer, String> table(String text) {
        Map<Integer, String> layouts = new HashMap<>();
        for (String line : text.split("\n")) {
            String[] words = line.split(" ");
            for (int index = 1; index < words.length; index++) {
                String[] range = words[index].split("-");
                int last = Integer.parseInt(range[range.length - 1], 16);
                for (int opcode = Integer.parseInt(range[0], 16); opcode <= last; opcode++) {
                    layouts.put(opcode, words[0].replace("-", ""));
                }
            }
        }
        return Map.copyOf(layouts);
    }
}
