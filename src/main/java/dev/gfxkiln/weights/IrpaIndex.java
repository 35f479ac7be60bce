package dev.gfxkiln.weights;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.LittleEndianDataInputStream;
import dev.gfxkiln.document.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The index of a .irpa file, as in IREE's runtime/src/iree/schemas/parameter_archive.h. The format records only sizes.
 * iree-turbine and IREE's Python package add the type and the shape as an entry's metadata.
 */
final class IrpaIndex {
    private static final int SPLAT = 1;
    private static final int DATA = 2;
    private static final int ENTRY_ALIGNMENT = 16;
    private static final int ENTRY_START_BYTES = 68;
    private static final int MAX_ENTRIES = 200_000;
    private static final int MAX_LINKED_ARCHIVES = 64;
    private static final int MAX_TEXT = 1 << 12;
    private static final Pattern DESCRIPTION = Pattern.compile("(?s)(?:PYTORCH|TENSORv0):(\\{.*)");

    private static final Map<String, String> ELEMENTS = Map.of(
            "bool", "i1",
            "float8_e4m3fn", "f8E4M3FN",
            "float8_e4m3fnuz", "f8E4M3FNUZ",
            "float8_e5m2", "f8E5M2",
            "float8_e5m2fnuz", "f8E5M2FNUZ");

    private IrpaIndex() {}

    private record Range(long offset, long length) {
        static Range read(LittleEndianDataInputStream in, long size) throws IOException {
            long offset = WeightFormat.within(in.readLong(), size);
            return new Range(offset, WeightFormat.within(in.readLong(), size - offset));
        }
    }

    private record Entry(Range name, Range metadata, long bytes) {}

    static void read(WeightFormat.Bytes bytes, long size, Consumer<Parameter> entries) throws IOException {
        long base = 0;
        for (int linked = 0; ; linked++) {
            long next;
            long count;
            Range table;
            Range texts;
            try (LittleEndianDataInputStream in = WeightFormat.numbers(bytes.from(base))) {
                in.skipNBytes(16);
                next = WeightFormat.within(in.readLong(), size - base - 1);
                in.readLong();
                count = WeightFormat.within(in.readLong(), MAX_ENTRIES);
                table = Range.read(in, size - base);
                texts = Range.read(in, size - base);
                // The data must be all there.
                Range.read(in, size - base);
            }
            if (count > 0) {
                name(bytes, base + texts.offset(), table(bytes, base + table.offset(), count, texts.length()), entries);
            }
            if (next == 0) {
                return;
            }
            WeightFormat.within(linked, MAX_LINKED_ARCHIVES);
            base += next;
        }
    }

    private static List<Entry> table(WeightFormat.Bytes bytes, long start, long count, long textBytes)
            throws IOException {
        List<Entry> table = new ArrayList<>();
        try (LittleEndianDataInputStream in = WeightFormat.numbers(bytes.from(start))) {
            long unread = 0;
            for (long index = 0; index < count; index++) {
                in.skipNBytes(unread);
                long size = WeightFormat.within(in.readLong(), MAX_TEXT);
                int type = in.readInt();
                unread = size + Math.floorMod(-size, ENTRY_ALIGNMENT) - 12;
                if (type == SPLAT || type == DATA) {
                    in.readLong();
                    Range name = Range.read(in, textBytes);
                    Range metadata = Range.read(in, textBytes);
                    // The alignment, and for data its offset, come before the length.
                    in.skipNBytes(type == DATA ? 16 : 8);
                    table.add(new Entry(name, metadata, in.readLong()));
                    unread -= ENTRY_START_BYTES - 12 + (type == DATA ? 8 : 0);
                }
            }
        }
        return table;
    }

    /** Reads the texts in the order of the file, so that it is opened once and never held in memory. */
    private static void name(WeightFormat.Bytes bytes, long start, List<Entry> table, Consumer<Parameter> entries)
            throws IOException {
        table.sort(Comparator.comparingLong(entry -> entry.name().offset()));
        try (InputStream in = WeightFormat.numbers(bytes.from(start))) {
            long position = 0;
            for (Entry entry : table) {
                in.skipNBytes(WeightFormat.within(entry.name().offset() - position, Long.MAX_VALUE));
                String name = new String(
                        in.readNBytes((int) WeightFormat.within(entry.name().length(), MAX_TEXT)), UTF_8);
                position = entry.name().offset() + entry.name().length();
                String metadata = "";
                // IREE's writer puts an entry's metadata right after its name.
                if (entry.metadata().offset() == position && entry.metadata().length() <= MAX_TEXT) {
                    metadata = new String(in.readNBytes((int) entry.metadata().length()), UTF_8);
                    position += entry.metadata().length();
                }
                entries.accept(described(name, metadata, entry.bytes()));
            }
        }
    }

    private static Parameter described(String name, String metadata, long bytes) throws IOException {
        Matcher description = DESCRIPTION.matcher(metadata);
        JsonNode json = Json.MAPPER.readTree(description.matches() ? description.group(1) : "{}");
        String dtype = json.path("dtype").asText();
        String element = dtype.matches("(b?float|u?int)\\d+") ? dtype.replaceFirst("loat|nt", "") : ELEMENTS.get(dtype);
        List<Long> shape = new ArrayList<>();
        json.path("shape").forEach(size -> shape.add(size.asLong()));
        return new Parameter(name, element, element == null ? null : shape, bytes);
    }
}
