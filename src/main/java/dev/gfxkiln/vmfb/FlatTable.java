package dev.gfxkiln.vmfb;

import com.google.flatbuffers.Table;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** A FlatBuffers table, read by slot number, since IREE's schemas differ between the releases that we read. */
final class FlatTable extends Table {
    private final ReadingBudget budget;

    private FlatTable(ByteBuffer buffer, int position, ReadingBudget budget) {
        this.budget = budget;
        __reset(position, buffer);
    }

    static FlatTable root(ByteBuffer buffer, ReadingBudget budget) {
        return new FlatTable(buffer, buffer.getInt(0), budget);
    }

    int integer(int slot) {
        int field = field(slot);
        return field == 0 ? 0 : bb.getInt(bb_pos + field);
    }

    long longInteger(int slot) {
        int field = field(slot);
        return field == 0 ? 0 : bb.getLong(bb_pos + field);
    }

    /** The bytes of a string, or of a vector of scalars or structs; empty when the field is absent. */
    ByteBuffer vector(int slot, int elementSize) {
        int field = field(slot);
        return field == 0
                ? Buffers.EMPTY
                : Buffers.slice(bb, __vector(field), Integer.toUnsignedLong(__vector_len(field)) * elementSize);
    }

    String string(int slot) {
        return budget.text(vector(slot, 1));
    }

    List<FlatTable> tables(int slot) {
        return targets(slot)
                .mapToObj(position -> new FlatTable(bb, position, budget))
                .toList();
    }

    List<String> strings(int slot) {
        return targets(slot)
                .mapToObj(position -> budget.text(Buffers.slice(bb, position + 4L, Buffers.u32(bb, position))))
                .toList();
    }

    private IntStream targets(int slot) {
        return IntStream.range(0, vector(slot, 4).limit() / 4).map(index -> {
            budget.keep(0);
            return __indirect(__vector(field(slot)) + 4 * index);
        });
    }

    private int field(int slot) {
        return __offset(4 + 2 * slot) & 0xffff;
    }
}
