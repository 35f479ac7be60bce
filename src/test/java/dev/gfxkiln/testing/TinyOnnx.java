package dev.gfxkiln.testing;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** A one-layer ONNX model, {@code y = x @ weight + bias} with x of shape [batch, 64], written field by field. */
public final class TinyOnnx {
    public static final String FUNCTION = "classify";
    public static final int WIDTH = 64;

    private TinyOnnx() {}

    /** Every weight is {@code weight}, and the two biases are {@code bias} and twice that. */
    public static byte[] model(int opset, float weight, float bias) {
        return model(opset, field(9, floats(weights(weight))), bias);
    }

    /** The same, with its matrix in a file of {@link #externalData}. */
    public static byte[] withExternalData(int opset, String location, float bias) {
        ByteString place = join(
                field(13, field(1, "location"), field(2, location)),
                field(13, field(1, "offset"), field(2, "16")),
                field(14, 1));
        return model(opset, place, bias);
    }

    /** {@code z = x ** ceil(|y|)} on four elements. IREE 3.14.0 gives NaN where x is negative. */
    public static byte[] power(String function) {
        return graph(
                function,
                List.of("x", "y"),
                node("Abs", "size", "y"),
                node("Ceil", "whole", "size"),
                node("Pow", "z", "x", "whole"));
    }

    /** The same with more nodes around it, so that the fault has a place. */
    public static byte[] powerAmongOthers(String function) {
        return graph(
                function,
                List.of("x", "y"),
                node("Abs", "size", "y"),
                node("Ceil", "whole", "size"),
                node("Pow", "raised", "x", "whole"),
                node("Neg", "negated", "raised"),
                node("Add", "z", "negated", "x"));
    }

    /** {@code z = x + y} on four elements, by way of a sum in f64 that f32 cannot hold. IREE 3.14.0 runs it in f32. */
    public static byte[] f64Step(String function) {
        ByteString big = ByteString.copyFrom(ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putDouble(1e7)
                .array());
        return graph(
                function,
                List.of("x", "y"),
                cast("wideX", "x", 11),
                cast("wideY", "y", 11),
                node("Add", "up", "wideX", "big"),
                node("Add", "more", "up", "wideY"),
                node("Sub", "down", "more", "big"),
                cast("z", "down", 1),
                field(5, field(2, 11), field(8, "big"), field(9, big)));
    }

    /** An InstanceNormalization of two channels of a dynamic length, for which IREE 3.14.0 gives NaN. */
    public static byte[] instanceNorm(String function, int opset) {
        ByteString shape = field(2, field(1, field(1, 1)), field(1, field(1, 2)), field(1, field(2, "length")));
        ByteString type = field(2, field(1, field(1, 1), shape));
        ByteString graph = field(
                7,
                node("InstanceNormalization", "z", "x", "scale", "bias"),
                field(2, function),
                field(5, field(1, 2), field(2, 1), field(8, "scale"), field(9, floats(2, 3))),
                field(5, field(1, 2), field(2, 1), field(8, "bias"), field(9, floats(-1, 5))),
                field(11, field(1, "x"), type),
                field(12, field(1, "z"), type));
        return join(field(1, 8), graph, field(8, field(2, opset))).toByteArray();
    }

    /** Looks 32 tokens up in a table of eight, and their types in a table of two, and adds the results. */
    public static byte[] embedding() {
        ByteString shape = field(2, field(1, field(1, 32)));
        ByteString indices = field(2, field(1, field(1, 7), shape));
        ByteString graph = field(
                7,
                node("Gather", "word", "words", "input_ids"),
                node("Gather", "type", "types", "token_type_ids"),
                node("Add", "z", "word", "type"),
                field(2, FUNCTION),
                field(5, field(1, 8), field(2, 1), field(8, "words"), field(9, floats(1, 2, 3, 4, 5, 6, 7, 8))),
                field(5, field(1, 2), field(2, 1), field(8, "types"), field(9, floats(10, 20))),
                field(11, field(1, "input_ids"), indices),
                field(11, field(1, "token_type_ids"), indices),
                field(12, field(1, "z"), field(2, field(1, field(1, 1), shape))));
        return join(field(1, 8), graph, field(8, field(2, 17))).toByteArray();
    }

    private static byte[] graph(String function, List<String> inputs, ByteString... parts) {
        ByteString type = field(2, field(1, field(1, 1), field(2, field(1, field(1, 4)))));
        ByteString graph = field(
                7,
                join(parts),
                field(2, function),
                join(inputs.stream()
                        .map(name -> field(11, field(1, name), type))
                        .toArray(ByteString[]::new)),
                field(12, field(1, "z"), type));
        return join(field(1, 8), graph, field(8, field(2, 17))).toByteArray();
    }

    private static ByteString node(String operator, String output, String... inputs) {
        return field(
                1,
                join(Arrays.stream(inputs).map(name -> field(1, name)).toArray(ByteString[]::new)),
                field(2, output),
                field(4, operator));
    }

    private static ByteString cast(String output, String input, int type) {
        return field(
                1,
                field(1, input),
                field(2, output),
                field(4, "Cast"),
                field(5, field(1, "to"), field(3, type), field(20, 2)));
    }

    public static byte[] externalData(float weight) {
        return join(floats(9, 9, 9, 9), floats(weights(weight))).toByteArray();
    }

    private static byte[] model(int opset, ByteString matrixData, float bias) {
        ByteString graph = field(
                7,
                field(1, field(1, "x"), field(1, "layer:weight"), field(2, "product"), field(4, "MatMul")),
                field(1, field(1, "product"), field(1, "bias"), field(2, "y"), field(4, "Add")),
                field(2, FUNCTION),
                field(5, field(1, WIDTH), field(1, 2), field(2, 1), field(8, "layer:weight"), matrixData),
                field(5, field(1, 2), field(2, 1), field(8, "bias"), field(9, floats(bias, 2 * bias))),
                field(11, value("x", WIDTH)),
                field(12, value("y", 2)));
        return join(field(1, 8), graph, field(8, field(2, opset))).toByteArray();
    }

    private static ByteString value(String name, int width) {
        ByteString shape = field(2, field(1, field(2, "batch")), field(1, field(1, width)));
        return join(field(1, name), field(2, field(1, field(1, 1), shape)));
    }

    private static float[] weights(float value) {
        float[] values = new float[2 * WIDTH];
        Arrays.fill(values, value);
        return values;
    }

    private static ByteString floats(float... values) {
        ByteBuffer bytes = ByteBuffer.allocate(4 * values.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(values);
        return ByteString.copyFrom(bytes);
    }

    private static ByteString field(int number, long value) {
        return field(number, UnknownFieldSet.Field.newBuilder().addVarint(value));
    }

    private static ByteString field(int number, String text) {
        return field(number, ByteString.copyFromUtf8(text));
    }

    private static ByteString field(int number, ByteString... parts) {
        return field(number, UnknownFieldSet.Field.newBuilder().addLengthDelimited(join(parts)));
    }

    private static ByteString field(int number, UnknownFieldSet.Field.Builder value) {
        return UnknownFieldSet.newBuilder()
                .addField(number, value.build())
                .build()
                .toByteString();
    }

    private static ByteString join(ByteString... parts) {
        return ByteString.copyFrom(List.of(parts));
    }
}
