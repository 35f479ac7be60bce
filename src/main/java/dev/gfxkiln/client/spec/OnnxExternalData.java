package dev.gfxkiln.client.spec;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.WireFormat;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds the files in which an ONNX model keeps its tensors, without holding the model in memory. */
public final class OnnxExternalData {
    private static final int MAX_DEPTH = 100;

    private final CodedInputStream in;
    private final Set<String> locations = new TreeSet<>();
    private boolean hasGraph;

    /** The messages of onnx.proto through which a tensor can be reached. */
    private enum Message {
        MODEL,
        FUNCTION,
        GRAPH,
        NODE,
        ATTRIBUTE,
        SPARSE_TENSOR,
        TENSOR,
        EXTERNAL_DATA;

        Map<Integer, Message> fields() {
            return switch (this) {
                case MODEL -> Map.of(7, GRAPH, 25, FUNCTION);
                case FUNCTION -> Map.of(7, NODE, 11, ATTRIBUTE);
                case GRAPH -> Map.of(1, NODE, 5, TENSOR, 15, SPARSE_TENSOR);
                case NODE -> Map.of(5, ATTRIBUTE);
                case ATTRIBUTE ->
                    Map.of(5, TENSOR, 6, GRAPH, 10, TENSOR, 11, GRAPH, 22, SPARSE_TENSOR, 23, SPARSE_TENSOR);
                case SPARSE_TENSOR -> Map.of(1, TENSOR, 2, TENSOR);
                case TENSOR -> Map.of(13, EXTERNAL_DATA);
                case EXTERNAL_DATA -> Map.of();
            };
        }
    }

    private OnnxExternalData(CodedInputStream in) {
        this.in = in;
    }

    /** The paths as the model writes them, which are relative to it. */
    public static Set<String> of(Path model, String name) throws IOException {
        if (Files.size(model) > Integer.MAX_VALUE) {
            throw Failure.badInput(name + " is over the 2 GB that an ONNX file can hold. Save it with external data.");
        }
        String refusal = name + " is cut off, or is not an ONNX model. Export or download it again.";
        try (InputStream stream = Files.newInputStream(model)) {
            OnnxExternalData reader = new OnnxExternalData(CodedInputStream.newInstance(stream));
            reader.in.pushLimit((int) Files.size(model));
            reader.read(Message.MODEL, 0);
            if (!reader.hasGraph) {
                throw Failure.badInput(refusal);
            }
            return reader.locations;
        } catch (InvalidProtocolBufferException e) {
            throw new Failure(Failure.Kind.BAD_INPUT, refusal, e);
        }
    }

    private void read(Message message, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            throw new InvalidProtocolBufferException("nested too deeply");
        }
        hasGraph |= message == Message.GRAPH;
        Map<Integer, Message> fields = message.fields();
        Map<Integer, String> texts = new HashMap<>();
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            boolean delimited = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
            Message inner = fields.get(WireFormat.getTagFieldNumber(tag));
            if (delimited && inner != null) {
                int outerLimit = in.pushLimit(in.readRawVarint32());
                read(inner, depth + 1);
                in.popLimit(outerLimit);
            } else if (delimited && message == Message.EXTERNAL_DATA) {
                texts.put(WireFormat.getTagFieldNumber(tag), in.readString());
            } else if (!in.skipField(tag)) {
                throw new InvalidProtocolBufferException("a group ends that never began");
            }
        }
        if ("location".equals(texts.get(1))) {
            locations.add(texts.getOrDefault(2, ""));
        }
    }
}
