package dev.gfxkiln.api.bundle;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a version must have before a protected tag moves to it. Only its default variant counts.
 *
 * @param level null for any
 * @param chips each needs a bundle at that level; with none, every chip that the version was built for does
 * @param maxSlowdown the share, such as 0.05, by which it may be slower than the tag's version on each of those chips
 */
public record TagRules(
        @Nullable Level level, List<String> chips, @Nullable Double maxSlowdown) {
    /** In place of a model's name. */
    public static final String EVERY_MODEL = "*";

    private static final int MAX_CHIPS = 256;

    public record Protected(String name, String tag, TagRules rules) {}

    public TagRules {
        if (level == null && chips.isEmpty() && maxSlowdown == null) {
            throw Failure.badInput("Say what the tag requires: --level, --chip or --max-slowdown.");
        }
        if (chips.size() > MAX_CHIPS || (maxSlowdown != null && !(maxSlowdown >= 0))) {
            throw Failure.badInput(
                    "A tag requires at most " + MAX_CHIPS + " chips, and its slowdown cannot be negative.");
        }
    }

    public String describe() {
        return (level == null ? "a bundle" : level.word()) + " on "
                + (chips.isEmpty() ? "each of its chips" : String.join(", ", chips))
                + (maxSlowdown == null
                        ? ""
                        : String.format(Locale.ROOT, ", and at most %.1f%% slower", maxSlowdown * 100));
    }
}
