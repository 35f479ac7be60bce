package dev.gfxkiln.weights;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.LittleEndianDataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The header of a .gguf file of version 2 or 3, as IREE's runtime/src/iree/io/formats/gguf/gguf_parser.c reads it. */
final class GgufIndex {
    private static final int STRING = 8;
    private static final int ARRAY = 9;
    private static final int MAX_NAME = 1 << 12;

    /** Of each type of metadata value; 0 for a string and an array. */
    private static final List<Integer> VALUE_BYTES = List.of(1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8);

    private static final Map<Integer, String> FLOATS = Map.of(0, "f32", 1, "f16", 28, "f64", 30, "bf16");

    /** The block formats, Q4_0 to Q8_K. */
    private static final int LAST_QUANTIZED = 15;

    private GgufIndex() {}

    static void read(WeightFormat.Bytes bytes, Consumer<Parameter> entries) throws IOException {
        try (LittleEndianDataInputStream in = WeightFormat.numbers(bytes.from(8))) {
            long tensors = in.readLong();
            for (long pairs = in.readLong(); pairs > 0; pairs--) {
                skip(in, STRING);
                int type = in.readInt();
                if (type == ARRAY) {
                    int inner = in.readInt();
                    for (long count = in.readLong(); count > 0; count--) {
                        skip(in, inner);
                    }
                } else {
                    skip(in, type);
                }
            }
            for (; tensors > 0; tensors--) {
                String name = new String(in.readNBytes((int) WeightFormat.within(in.readLong(), MAX_NAME)), UTF_8);
                List<Long> shape = new ArrayList<>();
                for (long rank = WeightFormat.within(in.readInt(), WeightFormat.MAX_RANK); rank > 0; rank--) {
                    // GGUF lists the innermost dimension first.
                    shape.add(0, in.readLong());
                }
                entries.accept(entry(name, in.readInt(), shape));
                in.readLong();
            }
        }
    }

    /** Blocks have no MLIR type: a model takes them as integers and unpacks them itself. */
    private static Parameter entry(String name, int type, List<Long> shape) {
        String element = FLOATS.get(type);
        if (element == null) {
            return type <= LAST_QUANTIZED
                    ? new Parameter(name, Parameter.BLOCKS, shape, -1)
                    : new Parameter(name, null, null, -1);
        }
        return new Parameter(name, element, shape, -1);
    }

    private static void skip(LittleEndianDataInputStream in, int type) throws IOException {
        if (type == ARRAY) {
            throw new EOFException();
        }
        int size = VALUE_BYTES.get((int) WeightFormat.within(type, VALUE_BYTES.size() - 1L));
        in.skipNBytes(type == STRING ? WeightFormat.within(in.readLong(), WeightFormat.MAX_INDEX_BYTES) : size);
    }
}
