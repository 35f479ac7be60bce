package dev.gfxkiln.document;

import com.fasterxml.jackson.annotation.JsonProperty;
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
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses what Jackson would misread or misreport: it takes an alias for its own name, ignores a second document, and
 * calls a misspelt required key a missing one.
 */
final class YamlShape {
    private static final Pattern ALIAS_OR_DOCUMENT = Pattern.compile("(?m)[\\s\\[{,:]\\*\\S|^(---|\\.\\.\\.)");
    private static final Pattern FALSE_SPACE = Pattern.compile("^ *+[\\t\\u00a0]|[:-]\\u00a0");
    private static final JavaType ANY = Json.MAPPER.constructType(Object.class);

    private final YAMLParser parser;
    private final String name;

    private YamlShape(YAMLParser parser, String name) {
        this.parser = parser;
        this.name = name;
    }

    /** Whether a text that was read without complaint needs the second parse. Most do not, and start-up time counts. */
    static boolean mayBeMisread(String text) {
        return ALIAS_OR_DOCUMENT.matcher(text).find();
    }

    static void check(String text, String name, Class<?> type) {
        YAMLFactory factory = new YAMLFactory();
        factory.setStreamReadConstraints(Json.MAPPER.getFactory().streamReadConstraints());
        try (YAMLParser parser = factory.createParser(text)) {
            YamlShape shape = new YamlShape(parser, name);
            if (parser.nextToken() != null) {
                shape.value(Json.MAPPER.constructType(type));
                if (parser.nextToken() != null && !parser.getText().isEmpty()) {
                    throw shape.refusal("a second document starts here. Keep one to a file.");
                }
            }
        } catch (JsonProcessingException e) {
            throw falseSpace(text, name).orElseGet(() -> Documents.explain(name, e));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The usual cause of a syntax error that cannot be seen. */
    private static Optional<Failure> falseSpace(String text, String name) {
        List<String> lines = text.lines().toList();
        for (int index = 0; index < lines.size(); index++) {
            Matcher found = FALSE_SPACE.matcher(lines.get(index));
            if (found.find()) {
                return Optional.of(Failure.badInput(name + ", line " + (index + 1) + ": there is a "
                        + (found.group().endsWith("\t") ? "tab" : "no-break space")
                        + " where YAML needs plain spaces."));
            }
        }
        return Optional.empty();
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
            JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
            String written = renamed == null || renamed.value().isEmpty() ? component.getName() : renamed.value();
            if (written.equalsIgnoreCase(key)) {
                return Json.MAPPER.constructType(component.getGenericType());
            }
            known.add(written);
        }
        String hint =
                key.contains("\u00a0") ? " It has a no-break space in it: type a plain one." : Nearest.hint(key, known);
        throw refusal("unknown key '" + key + "'." + hint + " The keys here are " + String.join(", ", known) + ".");
    }

    private Failure refusal(String cause) {
        return Failure.badInput(name + ", line " + parser.currentTokenLocation().getLineNr() + ": " + cause);
    }
}
