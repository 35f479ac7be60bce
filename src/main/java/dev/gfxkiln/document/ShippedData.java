package dev.gfxkiln.document;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Reads the files of {@code flags-profiles/}, which are on the class path. */
public final class ShippedData {
    private ShippedData() {}

    /** Empty when no such file is shipped. */
    public static Optional<String> find(String name) {
        try (InputStream in = ShippedData.class.getResourceAsStream("/flags-profiles/" + name)) {
            return in == null ? Optional.empty() : Optional.of(Documents.text(in, name, Documents.MAX_YAML_CHARACTERS));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String text(String name) {
        return find(name)
                .orElseThrow(() -> new IllegalStateException("flags-profiles/" + name + " is not on the class path"));
    }

    public static <T> T yaml(String name, Class<T> type) {
        return Documents.yaml(text(name), "flags-profiles/" + name, type);
    }
}
