package dev.gfxkiln.document;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;

/**
 * Refuses what Jackson would misread or misreport: it takes an alias for its own name, ignores a second document, and
 * calls a misspelt required key a missing one.
 */
public final class YamlShape {
    private static final JavaType ANY = Json.MAPPER.constructType(Object.class);

    private final YAMLParser parser;
    private final String name;

    private YamlShape(YAMLParser parser, String name) {
        this.parser = parser;
        this.name = name;
    }

    /** @param type a record whose keys, and those of the records in it, are the names of their components */
    public static void check(String text, String name, Class<?> type) {
        try (YAMLParser parser = new YAMLFactory().createParser(text)) {
            YamlShape shape = new YamlShape(parser, name);
            if (parser.nextToken() != null) {
                shape.value(Json.MAPPER.constructType(type));
                if (parser.nextToken() != null && !parser.getText().isEmpty()) {
                    throw shape.refusal("a second document starts here. Keep one to a file.");
                }
            }
        } catch (JsonProcessingException e) {
            throw Documents.explain(name, e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void value(JavaType type) throws IOException {
        if (parser.isCurrentAlias()) {
            throw refusal(
                    "*" + parser.getText() + " is a YAML alias, which gfxkiln does not follow. Write the value out.");
        }
        JavaType one = type.isCollectionLikeType() ? type.getContentType() : type;
        if (parser.currentToken() == JsonToken.START_ARRAY) {
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                value(one);
            }
        } else if (parser.currentToken() == JsonToken.START_OBJECT) {
            while (parser.nextToken() == JsonToken.FIELD_NAME) {
                JavaType member =
                        one.isRecordType() ? component(one) : one.isMapLikeType() ? one.getContentType() : ANY;
                parser.nextToken();
                value(member);
            }
        }
    }

    private JavaType component(JavaType record) throws IOException {
        String key = parser.currentName();
        List<String> known = new ArrayList<>();
        for (RecordComponent component : record.getRawClass().getRecordComponents()) {
            if (component.getName().equalsIgnoreCase(key)) {
                return Json.MAPPER.constructType(component.getGenericType());
            }
            known.add(component.getName());
        }
        String hint =
                key.contains("\u00a0") ? " It has a no-break space in it: type a plain one." : Nearest.hint(key, known);
        throw refusal("unknown key '" + key + "'." + hint + " The keys here are " + String.join(", ", known) + ".");
    }

    private Failure refusal(String cause) {
        return Failure.badInput(name + ", line " + parser.currentTokenLocation().getLineNr() + ": " + cause);
    }
}
