package dev.gfxkiln.api.build;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What was added to a target's flags so that it compiles, or gives the right numbers.
 *
 * @param reasons why each flag is there, in the same order
 * @param trials how many sets of flags were tried
 */
public record Repair(List<String> addedFlags, List<String> reasons, int trials) {
    public Repair and(Repair later) {
        return new Repair(
                Stream.concat(addedFlags.stream(), later.addedFlags.stream()).toList(),
                Stream.concat(reasons.stream(), later.reasons.stream()).toList(),
                trials + later.trials);
    }

    /** The reason for each flag. */
    public Map<String, String> byFlag() {
        return IntStream.range(0, addedFlags.size()).boxed().collect(Collectors.toMap(addedFlags::get, reasons::get));
    }

    /** A line for each flag. */
    public List<String> describe() {
        return IntStream.range(0, addedFlags.size())
                .mapToObj(i -> "added " + addedFlags.get(i) + ". " + reasons.get(i))
                .toList();
    }
}
