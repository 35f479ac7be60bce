package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.ExclusiveLock;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** An {@link ImageSource} that can be written. A blob or a tag appears whole or not at all. */
public interface ImageStore extends ImageSource {
    @FunctionalInterface
    interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    boolean has(Descriptor blob) throws IOException;

    void put(Descriptor blob, Content content) throws IOException;

    /** Stores a manifest or an index, all of whose parts must be there, and points these tags at it. */
    Descriptor put(OciDocument document, List<String> tags) throws IOException;

    /** Keeps other writers out meanwhile, where the place allows that. */
    <T> T exclusively(ExclusiveLock.Work<T> work) throws IOException, InterruptedException;

    /** @param directory what a relative path is taken from */
    static ImageStore at(String typed, Path directory, Map<String, String> environment) {
        String address = typed.strip();
        if (Registry.isAddress(address)) {
            return new Registry(address, new DockerLogins(environment));
        }
        if (address.matches("(?i)file://.*")) {
            return new LayoutFolder(Path.of(URLDecoder.decode(
                    address.replaceFirst("(?i)^file://(localhost)?", "").replace("+", "%2B"), UTF_8)));
        }
        if (address.isEmpty() || address.matches("\\w[\\w+]+://.*")) {
            throw Failure.badInput(
                    "'" + Texts.withoutLogin(address)
                            + "' is neither oci://REGISTRY/REPOSITORY nor a folder. A web server can be fetched from, and is filled by exporting to its folder.");
        }
        return new LayoutFolder(directory.resolve(address));
    }
}
