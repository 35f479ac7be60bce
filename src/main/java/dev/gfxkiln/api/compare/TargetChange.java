package dev.gfxkiln.api.compare;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.blob.Sizes;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One module on one chip, old against new.
 *
 * @param version the old side's, as is {@code variant}
 * @param detail why it is sorted there, in a sentence or two
 * @param passed the new bundle's module is proved as far as the old one's, and is not slower
 * @param failure the new side's failure, or the one that {@code repair} got past
 * @param speed null unless the two were to be timed
 * @param before null where the old side has no such target, as is {@code after} for the new side
 */
public record TargetChange(
        String name,
        String version,
        String variant,
        String module,
        String chip,
        Change change,
        String detail,
        boolean passed,
        @Nullable Diagnosis failure,
        @Nullable Repair repair,
        @Nullable Speed speed,
        List<String> addedFlags,
        List<String> removedFlags,
        @Nullable Side before,
        @Nullable Side after) {

    /** What is known of one side with no device. The figures are null until it has compiled. */
    public record Side(
            String build,
            long target,
            String toolchain,
            TargetState state,
            @Nullable Level level,
            @Nullable String sha256,
            @Nullable Long size,
            @Nullable Integer dispatches,
            @Nullable Integer spills,
            @Nullable Long compileMillis) {}

    public String model() {
        return name + ":" + version + (variant.equals(Names.DEFAULT_VARIANT) ? "" : "/" + variant);
    }

    public String label() {
        return model() + " " + module + " on " + chip;
    }

    /** Size, dispatches, spills and compile time, each as "old → new". */
    public List<String> figures() {
        return List.of(
                both(Side::size, Sizes::of),
                both(Side::dispatches, String::valueOf),
                both(Side::spills, String::valueOf),
                both(Side::compileMillis, millis -> String.format(Locale.ROOT, "%.1f s", millis / 1000.0)));
    }

    /** The detail, and then the repair and the flags that differ. */
    public List<String> explanation() {
        return Stream.of(
                        Stream.of(detail),
                        Stream.ofNullable(repair)
                                .flatMap(found -> found.describe().stream())
                                .map(line -> "Repair: " + line),
                        flagChanges().stream())
                .flatMap(Function.identity())
                .toList();
    }

    public List<String> flagChanges() {
        return Stream.concat(
                        removedFlags.stream().map(flag -> "removed " + flag),
                        addedFlags.stream().map(flag -> "added " + flag))
                .toList();
    }

    private <T> String both(Function<Side, @Nullable T> figure, Function<T, String> format) {
        return Stream.of(Optional.ofNullable(before), Optional.ofNullable(after))
                .map(side -> side.map(figure).map(format).orElse("-"))
                .distinct()
                .collect(joining(" → "));
    }
}
