package dev.gfxkiln.oci;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An image's manifest, which has {@code config} and {@code layers}, or an index, which has {@code manifests}. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record OciDocument(
        int schemaVersion,
        @Nullable String mediaType,
        @Nullable Descriptor config,
        List<Descriptor> layers,
        List<Descriptor> manifests,
        Map<String, String> annotations) {
    public static OciDocument index(List<Descriptor> manifests, Map<String, String> annotations) {
        return new OciDocument(2, Descriptor.INDEX, null, List.of(), manifests, annotations);
    }

    static OciDocument image(Descriptor config, List<Descriptor> layers, Map<String, String> annotations) {
        return new OciDocument(2, Descriptor.MANIFEST, config, layers, List.of(), annotations);
    }

    /** @param what what messages call it */
    static OciDocument parse(byte[] json, String what) {
        try {
            return Optional.ofNullable(Json.MAPPER.readValue(json, OciDocument.class))
                    .orElseThrow(IOException::new);
        } catch (IOException e) {
            throw new Failure(
                    Failure.Kind.FAILED,
                    what + " is not an OCI index or manifest. It is damaged, or this is not an export.",
                    e);
        }
    }
}
