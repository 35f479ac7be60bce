package dev.gfxkiln.profile;

import dev.gfxkiln.blob.Blob;
import java.util.List;

/**
 * All that {@code iree-compile} gets but its input and output.
 *
 * @param attachments the files that the flags name, under those names
 */
public record ResolvedFlags(List<Flag> flags, List<Blob> attachments, boolean specMustMatch) {
    public List<String> arguments() {
        return flags.stream().map(Flag::flag).toList();
    }
}
