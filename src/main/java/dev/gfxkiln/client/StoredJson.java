package dev.gfxkiln.client;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.nio.file.Path;
import java.util.Optional;

/** Reads the client's own JSON files, which people copy, merge and damage. All of them are at format 1. */
public final class StoredJson {
    private static final int MAX_BYTES = 16 << 20;

    private StoredJson() {}

    /** A note in the cache. One that is missing or damaged is only a miss. */
    public static <T> Optional<T> readCached(Path file, Class<T> type) {
        try {
            return Optional.of(read(file, type));
        } catch (Failure e) {
            return Optional.empty();
        }
    }

    public static <T> T read(Path file, Class<T> type) {
        String text = Documents.text(file, MAX_BYTES);
        try {
            JsonNode json = Json.MAPPER
                    .reader()
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                    .readTree(text);
            int format = json.path("formatVersion").asInt();
            if (format != 1) {
                throw Failure.badInput(file
                        + (format > 1
                                ? " has format " + format + ", which is newer than this gfxkiln reads. Upgrade gfxkiln."
                                : " has no formatVersion, so it is not a file that gfxkiln wrote."));
            }
            return Json.MAPPER.treeToValue(json, type);
        } catch (JsonParseException e) {
            throw Failure.badInput(
                    file + ", line " + e.getLocation().getLineNr() + ": this is not JSON as gfxkiln wrote it. Look"
                            + " there for a merge conflict, a comment, a stray"
                            + " comma or a key that is given twice.");
        } catch (JsonProcessingException e) {
            throw Documents.explain(file.toString(), e);
        }
    }
}
