package dev.gfxkiln.weights;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.io.ByteStreams;
import com.google.common.io.LittleEndianDataInputStream;
import dev.gfxkiln.document.Json;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** The header of a .safetensors file: its length, then JSON with each tensor's dtype, shape and data_offsets. */
final class SafetensorsIndex {
    private static final Map<String, String> ELEMENTS = Map.of(
            "BOOL", "i1",
            "F8_E4M3", "f8E4M3FN",
            "F8_E5M2", "f8E5M2",
            "F8_E4M3FNUZ", "f8E4M3FNUZ",
            "F8_E5M2FNUZ", "f8E5M2FNUZ",
            "F8_E8M0", "f8E8M0FNU",
            "F4", "f4E2M1FN",
            "C64", "complex<f32>");

    private SafetensorsIndex() {}

    /** One entry at a time, since a header may be larger than the heap. */
    static void read(WeightFormat.Bytes bytes, long size, Consumer<Parameter> entries) throws IOException {
        try (LittleEndianDataInputStream in = WeightFormat.numbers(bytes.from(0))) {
            long length = WeightFormat.within(in.readLong(), size - Long.BYTES);
            try (JsonParser json = Json.MAPPER.createParser(ByteStreams.limit(in, length))) {
                json.nextToken();
                for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                    json.nextToken();
                    if (name.equals("__metadata__")) {
                        json.skipChildren();
                    } else {
                        entries.accept(entry(name, json, size - Long.BYTES - length));
                    }
                }
            }
        }
    }

    private static Parameter entry(String name, JsonParser json, long dataBytes) throws IOException {
        String dtype = "";
        List<Long> shape = List.of();
        List<Long> offsets = List.of();
        for (String member = json.nextFieldName(); member != null; member = json.nextFieldName()) {
            json.nextToken();
            switch (member) {
                case "dtype" -> {
                    WeightFormat.within(json.getTextLength(), 32);
                    dtype = json.getText();
                }
                case "shape" -> shape = numbers(json);
                case "data_offsets" -> offsets = numbers(json);
                default -> json.skipChildren();
            }
        }
        if (offsets.size() != 2) {
            throw new EOFException();
        }
        long end = WeightFormat.within(offsets.get(1), dataBytes);
        String element =
                ELEMENTS.getOrDefault(dtype, dtype.toLowerCase(Locale.ROOT).replaceFirst("^u", "ui"));
        return new Parameter(name, element, shape, end - WeightFormat.within(offsets.get(0), end));
    }

    private static List<Long> numbers(JsonParser json) throws IOException {
        List<Long> numbers = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            numbers.add(json.getLongValue());
            WeightFormat.within(numbers.size(), WeightFormat.MAX_RANK);
        }
        return numbers;
    }
}
