package dev.gfxkiln.api.compare;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks for models to be built again, as a trial, with another toolchain or profile.
 *
 * @param toolchain null keeps each bundle's
 * @param from compare with the bundles of this toolchain; null for the newest of each chip
 * @param names each is NAME or NAME:VERSION, and {@code *} in a name stands for any text; empty for all that have a tag
 * @param chips empty for all
 */
public record UpgradeRequest(
        @Nullable String toolchain,
        @Nullable String profile,
        @Nullable String profileYaml,
        List<Blob> attachments,
        @Nullable String from,
        List<String> names,
        List<String> chips) {
    private static final int MAX_FILTERS = 1000;

    public UpgradeRequest {
        if (toolchain == null && profile == null && profileYaml == null) {
            throw Failure.badInput("Say what changes: --toolchain VERSION, --profile NAME, or both.");
        }
        if (names.size() + chips.size() > MAX_FILTERS) {
            throw Failure.badInput(
                    "An upgrade takes at most " + MAX_FILTERS + " names and chips. A * in a name stands for any text.");
        }
    }

    public boolean changesProfile() {
        return profile != null || profileYaml != null;
    }
}
