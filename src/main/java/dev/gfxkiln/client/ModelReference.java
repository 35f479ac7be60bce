package dev.gfxkiln.client;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.failure.Failure;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** {@code NAME}, {@code NAME:VERSION} or {@code NAME:TAG}. */
public record ModelReference(String name, @Nullable String version) {
    public static ModelReference parse(String typed) {
        String[] parts = typed.strip().split(":", -1);
        if (parts.length > 2 || Arrays.stream(parts).anyMatch(String::isBlank)) {
            throw Failure.badInput("'" + typed + "' does not name a model. Write NAME, NAME:VERSION or NAME:TAG.");
        }
        return new ModelReference(
                Names.require("name", parts[0]), parts.length == 2 ? Names.require("version", parts[1]) : null);
    }
}
