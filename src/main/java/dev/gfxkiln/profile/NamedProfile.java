package dev.gfxkiln.profile;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.failure.Failure;
import java.util.List;

/** A profile with the specs and libraries that it names. */
public record NamedProfile(String name, Profile profile, List<Blob> attachments) {
    public NamedProfile {
        for (SpecFlag spec : profile.specs()) {
            if (spec.find(attachments).isEmpty()) {
                throw Failure.badInput("Profile " + name + " names " + spec.path()
                        + ", which is not among its attachments. Upload it with the profile.");
            }
        }
    }
}
