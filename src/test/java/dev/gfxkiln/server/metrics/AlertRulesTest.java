package dev.gfxkiln.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.document.Json;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AlertRulesTest {
    @Test
    void promtoolAcceptsTheRulesAndTheirTestsPass(@TempDir Path home) throws IOException {
        String promtool = Prerequisites.program("promtool").toString();
        Cli cli = Cli.offline(home);
        cli.execute(promtool, "check", "rules", "deploy/prometheus-rules.yaml").exits(0);
        cli.execute(promtool, "test", "rules", "deploy/prometheus-rules.test.yaml")
                .exits(0);

        String tests = Files.readString(Path.of("deploy/prometheus-rules.test.yaml"));
        assertThat(Pattern.compile("alert: (\\w+)")
                        .matcher(Files.readString(Path.of("deploy/prometheus-rules.yaml")))
                        .results())
                .isNotEmpty()
                .allSatisfy(alert -> assertThat(tests).contains("alertname: " + alert.group(1)));
    }

    @Test
    void grafanasQueriesAreValidPromQl(@TempDir Path home) throws IOException {
        List<Map<String, String>> rules =
                Json.MAPPER
                        .readTree(Path.of("deploy/grafana-dashboard.json").toFile())
                        .findValuesAsText("expr")
                        .stream()
                        .map(query -> Map.of("record", "panel", "expr", query.replaceAll("\\$__\\w+", "5m")))
                        .toList();
        assertThat(rules).isNotEmpty();
        Path file = Files.writeString(
                home.resolve("rules.yaml"),
                Json.write(Map.of("groups", List.of(Map.of("name", "panels", "rules", rules)))));
        Cli.offline(home)
                .execute(Prerequisites.program("promtool").toString(), "check", "rules", "--lint=none", file.toString())
                .exits(0);
    }
}
