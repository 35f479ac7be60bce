package dev.gfxkiln.vmfb;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects the weights that a module asks io_parameters for. */
final class ParameterReads {
    private static final int KEY_ENTRY = 8;
    private static final int SPAN = 24;

    private final ReadingBudget budget;
    private final Map<List<String>, Long> bytes = new LinkedHashMap<>();
    private boolean complete = true;

    ParameterReads(ReadingBudget budget) {
        this.budget = budget;
    }

    /**
     * @param table an offset and a length in {@code keys} for each parameter, as 32-bit numbers
     * @param spans its offset in the file, its offset in the buffer and its length, as 64-bit numbers
     */
    void add(RegisterValue scope, RegisterValue table, RegisterValue keys, RegisterValue spans) {
        if (!(scope instanceof RegisterValue.Bytes scopeName
                && table instanceof RegisterValue.Bytes entries
                && keys instanceof RegisterValue.Bytes names)) {
            complete = false;
            return;
        }
        String scopeText = budget.text(scopeName.buffer());
        for (int index = 0; index < entries.buffer().limit() / KEY_ENTRY; index++) {
            String key = budget.text(Buffers.slice(
                    names.buffer(),
                    Buffers.u32(entries.buffer(), index * KEY_ENTRY),
                    Buffers.u32(entries.buffer(), index * KEY_ENTRY + 4)));
            long end = spans instanceof RegisterValue.Bytes known
                    ? known.buffer().getLong(index * SPAN) + known.buffer().getLong(index * SPAN + 16)
                    : 0;
            bytes.merge(List.of(scopeText, key), end, Math::max);
        }
    }

    boolean complete() {
        return complete;
    }

    List<Vmfb.Parameter> list() {
        return bytes.entrySet().stream()
                .map(entry ->
                        new Vmfb.Parameter(entry.getKey().get(0), entry.getKey().get(1), entry.getValue()))
                .toList();
    }
}
