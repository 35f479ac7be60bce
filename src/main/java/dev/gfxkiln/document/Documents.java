package dev.gfxkiln.document;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.InvalidFormatException;
import com.fasterxml.jackson.databind.exc.InvalidNullException;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import org.apache.commons.io.function.Uncheck;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads what people write, strictly. Every refusal is a {@link Failure} that names the file, the field and the line. */
public final class Documents {
    public static final int MAX_YAML_CHARACTERS = 1 << 20;

    private Documents() {}

    private static final class Yaml {
        static final ObjectMapper MAPPER = Json.configure(YAMLMapper.builder()
                        .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
                        .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
                        .build())
                .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                .enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
                .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    }

    /** A file's text: UTF-8, or UTF-16 where a byte order mark says so. */
    public static String text(Path file, int maxBytes) {
        try (InputStream in = Files.newInputStream(file)) {
            return text(in, file.toString(), maxBytes);
        } catch (NoSuchFileException e) {
            throw Failure.badInput(file + " does not exist.");
        } catch (IOException e) {
            throw Failure.badInput(file + " cannot be read: " + e + ".");
        }
    }

    public static String text(InputStream in, String name, int maxBytes) throws IOException {
        byte[] bytes = in.readNBytes(maxBytes + 1);
        if (bytes.length > maxBytes) {
            throw Failure.tooLarge(name + " is larger than the limit of " + maxBytes + " bytes.");
        }
        StringWriter text = new StringWriter();
        try {
            new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
        } catch (CharacterCodingException e) {
            throw new Failure(Failure.Kind.BAD_INPUT, name + " is not UTF-8 text. Save it as UTF-8.", e);
        }
        return text.toString();
    }

    public static <T> T yaml(Path file, Class<T> type) {
        return yaml(text(file, MAX_YAML_CHARACTERS), file.toString(), type);
    }

    public static <T> T yaml(String text, String name, Class<T> type) {
        if (text.length() > MAX_YAML_CHARACTERS) {
            throw Failure.tooLarge(name + " is longer than the limit of " + MAX_YAML_CHARACTERS + " characters.");
        }
        String yaml = unfenced(text);
        try {
            T value = yaml.isBlank() ? null : Yaml.MAPPER.readValue(yaml, type);
            if (value == null) {
                throw Failure.badInput(name + " is empty.");
            }
            if (YamlShape.mayBeMisread(yaml)) {
                YamlShape.check(yaml, name, type);
            }
            return value;
        } catch (JsonProcessingException e) {
            YamlShape.check(yaml, name, type);
            throw explain(name, e);
        }
    }

    /** A value as a file that people may keep and edit. */
    public static String toYaml(Object value) {
        return Uncheck.get(() -> Yaml.MAPPER.writeValueAsString(value)).replaceFirst("^---\\R", "");
    }

    /** What was copied from a page with its Markdown fence. The lines keep their numbers. */
    private static String unfenced(String text) {
        boolean fenced = text.strip().startsWith("```") && text.strip().endsWith("\n```");
        return fenced ? text.substring(0, text.lastIndexOf("```")).replaceFirst("```.*", "") : text;
    }

    /** Turns a parser's complaint about the document called {@code name} into words without Java in them. */
    public static Failure explain(String name, JsonProcessingException e) {
        JsonLocation location = e.getLocation();
        String line = location == null || location.getLineNr() < 1 ? "" : ", line " + location.getLineNr();
        String field = e instanceof JsonMappingException mapping ? path(mapping) : "";
        // An unknown key of a record is reported when its mapping ends, so that line would mislead.
        boolean lineMisleads = e instanceof UnrecognizedPropertyException || e instanceof InvalidNullException;
        return Failure.badInput(
                name + (lineMisleads ? "" : line) + (field.isEmpty() ? "" : ": " + field) + ": " + cause(e));
    }

    private static String cause(JsonProcessingException e) {
        if (e.getCause() instanceof Failure failure) {
            return failure.message();
        }
        if (e instanceof UnrecognizedPropertyException unknown) {
            List<String> known = unknown.getKnownPropertyIds().stream()
                    .map(String::valueOf)
                    .sorted()
                    .toList();
            return "unknown key '" + unknown.getPropertyName() + "'." + Nearest.hint(unknown.getPropertyName(), known)
                    + " The keys here are " + String.join(", ", known) + ".";
        }
        if (e instanceof InvalidNullException) {
            return "a value is required.";
        }
        if (e instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null) {
            String found = e instanceof InvalidFormatException format ? ", not '" + format.getValue() + "'" : "";
            return "expected " + describe(mismatch.getTargetType()) + found + ".";
        }
        return e.getOriginalMessage().strip();
    }

    private static String describe(Class<?> type) {
        if (type.isEnum() && Word.class.isAssignableFrom(type)) {
            return "one of " + String.join(", ", Word.words(type.asSubclass(Word.class)));
        }
        if (Collection.class.isAssignableFrom(type)) {
            return "a list";
        }
        if (type == boolean.class || type == Boolean.class) {
            return "true or false";
        }
        if (type.isPrimitive() || Number.class.isAssignableFrom(type)) {
            return "a number";
        }
        return type == String.class ? "text" : "a mapping of keys to values";
    }

    private static String path(JsonMappingException e) {
        return e.getPath().stream()
                .map(step -> step.getFieldName() == null ? "[" + step.getIndex() + "]" : "." + step.getFieldName())
                .collect(joining())
                .replaceFirst("^\\.", "");
    }
}
