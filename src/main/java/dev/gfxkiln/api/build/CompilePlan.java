package dev.gfxkiln.api.build;

import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.profile.AddedFlags;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.Remedy;
import java.util.Collection;
import java.util.List;

/**
 * All that was resolved for one target. It is recorded with the build, so editing a profile changes no past build.
 *
 * @param chip in its canonical spelling
 * @param source the module's source, or an override's
 * @param flags all that {@code iree-compile} gets but its input and output
 * @param attachments the files that the flags name, under those relative names
 * @param profileDigest covers the profile's text and all that it inherits
 * @param notes what was renamed, dropped or chosen on the user's behalf
 * @param warnings the notes that the user must see
 */
public record CompilePlan(
        String chip,
        ToolchainRef toolchain,
        Blob source,
        List<Flag> flags,
        List<Blob> attachments,
        boolean specMustMatch,
        String profile,
        String profileDigest,
        List<String> notes,
        List<String> warnings) {

    /** The same with the flags of a repair. */
    public CompilePlan repaired(Collection<String> added) {
        return new CompilePlan(
                chip,
                toolchain,
                source,
                AddedFlags.apply(flags, added, Remedy.ORIGIN),
                attachments,
                specMustMatch,
                profile,
                profileDigest,
                notes,
                warnings);
    }

    public List<String> arguments() {
        return flags.stream().map(Flag::flag).toList();
    }
}
