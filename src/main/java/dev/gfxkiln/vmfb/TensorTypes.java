package dev.gfxkiln.vmfb;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Spells the HAL's element types, from IREE's runtime/src/iree/hal/buffer_view.h, as MLIR does. */
final class TensorTypes {
    private static final int MAX_RANK = 128;

    private TensorTypes() {}

    static Optional<String> of(RegisterValue elementType, List<RegisterValue> dimensions) {
        if (!(elementType instanceof RegisterValue.Whole type) || dimensions.size() > MAX_RANK) {
            return Optional.empty();
        }
        String shape = dimensions.stream()
                .map(size -> size instanceof RegisterValue.Whole whole ? whole.value() + "x" : "?x")
                .collect(joining());
        return Optional.ofNullable(element((int) type.value())).map(name -> "tensor<" + shape + name + ">");
    }

    private static @Nullable String element(int type) {
        int bits = type & 0xff;
        return switch (type >>> 24) {
            case 0x10, 0x11 -> "i" + bits;
            case 0x12 -> "ui" + bits;
            case 0x13 -> "i1";
            case 0x21 -> "f" + bits;
            case 0x22 -> "bf" + bits;
            case 0x23 -> "complex<f" + bits / 2 + ">";
            case 0x24 -> "f8E5M2";
            case 0x25 -> "f8E4M3FN";
            case 0x26 -> "f8E5M2FNUZ";
            case 0x27 -> "f8E4M3FNUZ";
            case 0x28 -> "f8E8M0FNU";
            default -> null;
        };
    }
}
