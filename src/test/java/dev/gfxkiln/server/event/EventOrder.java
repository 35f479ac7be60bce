package dev.gfxkiln.server.event;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a consumer that drops repeated ids must see of a build. */
public final class EventOrder {
    private EventOrder() {}

    public static boolean endsBuild(JsonNode event) {
        return event.get("type").asText().equals("dev.gfxkiln.build.changed.v1")
                && !event.at("/data/state").asText().equals("running");
    }

    /** Each change starts from the state that the one before it left, from acceptance to success. */
    public static void assertWholeAndInOrder(List<JsonNode> events, String buildId) {
        Set<String> seen = new HashSet<>();
        List<JsonNode> changes = events.stream()
                .filter(event -> event.get("partitionkey").asText().equals(buildId))
                .filter(event -> seen.add(event.get("id").asText()))
                .filter(event -> event.get("subject").asText().matches("(builds|targets)/.*"))
                .toList();
        assertThat(changes.stream().map(event -> event.get("sequence").asText()))
                .isSorted();

        Map<String, String> states = new HashMap<>();
        for (JsonNode event : changes) {
            String before = states.put(
                    event.get("subject").asText(), event.at("/data/state").asText());
            assertThat(event.at("/data/previous").textValue()).as("%s", event).isEqualTo(before);
        }
        assertThat(states.remove("builds/" + buildId)).isEqualTo("succeeded");
        assertThat(states.values()).isNotEmpty().isSubsetOf("published", "held");
    }
}
