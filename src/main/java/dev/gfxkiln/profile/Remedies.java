package dev.gfxkiln.profile;

import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Resources;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The remedies of {@code flags-profiles/remedies.yaml}, likeliest first. */
public record Remedies(int formatVersion, List<Remedy> remedies) {
    public Remedies {
        remedies.forEach(remedy -> remedy.check(FlagRules.standard()));
    }

    public static Remedies shipped() {
        return Resources.yaml("flags-profiles/remedies.yaml", Remedies.class);
    }

    /** These, after those of an operator's file. */
    public Remedies after(Path file) {
        List<Remedy> own = Documents.yaml(file, Remedies.class).remedies;
        return new Remedies(
                formatVersion, Stream.concat(own.stream(), remedies.stream()).toList());
    }

    /** @param hasF64 asked only if a remedy depends on it, since it reads the model */
    public List<Remedy> against(String cause, FlagSubject subject, List<Flag> flags, BooleanSupplier hasF64) {
        return remedies.stream()
                .filter(remedy -> remedy.causes().contains(cause) && remedy.suits(subject, flags))
                .filter(remedy -> !remedy.f64() || hasF64.getAsBoolean())
                .toList();
    }
}
