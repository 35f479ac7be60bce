package dev.gfxkiln.server.http;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.gfxkiln.api.BuildRequest;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import jakarta.inject.Singleton;
import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.MultivaluedMap;
import jakarta.ws.rs.ext.MessageBodyReader;
import jakarta.ws.rs.ext.Provider;
import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;

/** Reads JSON bodies within a size limit, and explains what is wrong with one. */
@Provider
@Consumes(MediaType.APPLICATION_JSON)
public class JsonBodies implements MessageBodyReader<Object> {
    public static final int MAX_BYTES = 4 << 20;

    @jakarta.enterprise.inject.Produces
    @Singleton
    static ObjectMapper mapper() {
        return Json.MAPPER;
    }

    @Override
    public boolean isReadable(Class<?> type, Type generic, Annotation[] annotations, MediaType mediaType) {
        return type != InputStream.class;
    }

    @Override
    public Object readFrom(
            Class<Object> type,
            Type generic,
            Annotation[] annotations,
            MediaType mediaType,
            MultivaluedMap<String, String> headers,
            InputStream body)
            throws IOException {
        return parse(Documents.text(body, "The request's body", MAX_BYTES), generic);
    }

    public static Object parse(String json, Type type) {
        ObjectReader reader = Json.MAPPER
                .readerFor(Json.MAPPER.constructType(type))
                .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
        // A misspelt member of a build request would otherwise change the build silently.
        if (type.equals(BuildRequest.class)) {
            reader = reader.with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        }
        try {
            Object value = json.isBlank() ? null : reader.readValue(json);
            if (value == null) {
                throw Failure.badInput("The request's body is empty.");
            }
            return value;
        } catch (JsonProcessingException e) {
            throw Documents.explain("The request's body", e);
        }
    }
}
