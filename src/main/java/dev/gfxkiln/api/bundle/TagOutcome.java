package dev.gfxkiln.api.bundle;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Names;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What came of asking for a tag to point to a version.
 *
 * @param previous where it pointed before; null for a new tag
 * @param whyNot why it stayed there; null when it points to {@code version}
 * @param gaps what the tag's protection requires and the version lacks
 * @param unserved what the tag served before the move and does not serve after it
 */
public record TagOutcome(
        String tag,
        String version,
        @Nullable String previous,
        @Nullable String whyNot,
        List<Unserved> unserved,
        List<String> gaps) {

    /** Machines that could fetch the tag with this variant and runtime. */
    public record Unserved(String chip, String variant, String toolchain, String reason) {
        String describe() {
            return chip + (variant.equals(Names.DEFAULT_VARIANT) ? "" : " (" + variant + ")") + " with IREE "
                    + toolchain + ": " + reason;
        }
    }

    /** For people. */
    public String describe(String model) {
        String reference = model + ":" + tag;
        if (whyNot != null) {
            return reference + " was not moved, because " + whyNot + "."
                    + gaps.stream().map(gap -> "\n  " + gap).collect(joining());
        }
        String moved = reference + " is now " + version + ".";
        return unserved.isEmpty()
                ? moved
                : moved + " It no longer serves:"
                        + unserved.stream()
                                .map(chip -> "\n  " + chip.describe())
                                .collect(joining())
                        + "\nBuild version " + version + " for them, or go back with `gfxkiln tag " + model + ":"
                        + previous + " " + tag + "`.";
    }
}
