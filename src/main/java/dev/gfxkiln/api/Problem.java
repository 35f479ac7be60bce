package dev.gfxkiln.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.failure.Failure;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A {@link Failure} in the form of RFC 9457, as the server sends it and as the command line prints it. */
public final class Problem {
    public static final String MEDIA_TYPE = "application/problem+json";

    private static final String TYPE_PREFIX = "urn:gfxkiln:problem:";
    private static final Set<String> STANDARD_MEMBERS = Set.of("type", "title", "status", "detail");

    private Problem() {}

    public static Map<String, Object> of(Failure failure) {
        Map<String, Object> problem = new LinkedHashMap<>(failure.details());
        problem.put("type", type(failure.kind()));
        problem.put("title", failure.kind().name().toLowerCase(Locale.ROOT).replace('_', ' '));
        problem.put("status", failure.kind().httpStatus());
        problem.put("detail", failure.message());
        return problem;
    }

    /** The failure that a problem stands for; empty when the JSON is not one of gfxkiln's problems. */
    public static Optional<Failure> read(JsonNode problem) {
        for (Failure.Kind kind : Failure.Kind.values()) {
            if (type(kind).equals(problem.path("type").asText())) {
                Failure failure = new Failure(kind, problem.path("detail").asText());
                for (Map.Entry<String, JsonNode> member : problem.properties()) {
                    if (!STANDARD_MEMBERS.contains(member.getKey())) {
                        failure = failure.with(member.getKey(), member.getValue());
                    }
                }
                return Optional.of(failure);
            }
        }
        return Optional.empty();
    }

    private static String type(Failure.Kind kind) {
        return TYPE_PREFIX + kind.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
