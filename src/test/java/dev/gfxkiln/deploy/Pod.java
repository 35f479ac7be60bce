package dev.gfxkiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.local.Installation;
import dev.gfxkiln.local.Ports;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Member;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Does a kubelet's work for one pod of a Deployment, as a plain process: the command, environment, volumes and
 * readiness probe are those in the API server. Only the paths differ, which are moved under a folder, and a hosts file
 * stands in for the cluster's DNS.
 */
final class Pod {
    private static final String IMAGE_ROOT = "/opt/gfxkiln";

    private final Map<String, String> paths = new LinkedHashMap<>();

    private Pod() {}

    static Member start(Cluster cluster, ApiServer kubernetes, Path folder, String deployment) throws IOException {
        return new Pod().run(cluster, kubernetes, Files.createDirectories(folder.resolve(deployment)), deployment);
    }

    private Member run(Cluster cluster, ApiServer kubernetes, Path root, String name) throws IOException {
        JsonNode pod = kubernetes.get("deployment", name).at("/spec/template/spec");
        JsonNode container = pod.at("/containers/0");
        paths.put(IMAGE_ROOT, Installation.current().root().toString());
        for (JsonNode mount : container.get("volumeMounts")) {
            Path volume = Files.createDirectories(root.resolve(mount.get("name").asText()));
            paths.put(mount.get("mountPath").asText(), volume.toString());
        }
        for (JsonNode volume : pod.get("volumes")) {
            for (JsonNode item : volume.at("/secret/items")) {
                Files.writeString(
                        root.resolve(volume.get("name").asText())
                                .resolve(item.get("path").asText()),
                        moved(kubernetes.secret(volume.at("/secret/secretName"), item.get("key"))));
            }
        }

        Map<String, String> environment = new HashMap<>();
        for (JsonNode variable : container.get("env")) {
            JsonNode secret = variable.at("/valueFrom/secretKeyRef");
            String value;
            if (variable.has("value")) {
                value = moved(variable.get("value").asText());
            } else if (secret.isObject()) {
                value = kubernetes.secret(secret.get("name"), secret.get("key"));
            } else {
                assertThat(variable.at("/valueFrom/fieldRef/fieldPath").asText())
                        .isEqualTo("metadata.name");
                value = name + "-0";
            }
            environment.put(variable.get("name").asText(), value);
        }
        List<String> command = words(container.get("command"), environment);
        command.addAll(words(container.path("args"), environment));
        Path hosts = Files.writeString(root.resolve("hosts"), "127.0.0.1 localhost gfxkiln.gfxkiln.svc\n");
        environment.put("JAVA_TOOL_OPTIONS", "\"-Djdk.net.hosts.file=" + hosts + "\"");

        JsonNode probe = container.get("readinessProbe");
        int port = container.at("/ports/0/containerPort").asInt();
        BooleanSupplier ready = probe.has("exec")
                ? () -> Cli.offline(root)
                                .execute(words(probe.at("/exec/command"), environment))
                                .exit()
                        == 0
                : () -> Cluster.answers("http://" + Ports.HOST + ":" + port
                        + probe.at("/httpGet/path").asText());
        return cluster.add(name, port, command, environment, ready);
    }

    private List<String> words(JsonNode array, Map<String, String> environment) {
        List<String> words = new ArrayList<>();
        array.forEach(word -> words.add(Pattern.compile("\\$\\((\\w+)\\)")
                .matcher(moved(word.asText()))
                .replaceAll(reference -> environment.get(reference.group(1)))));
        return words;
    }

    private String moved(String text) {
        return Pattern.compile("(?<![\\w/+])(" + String.join("|", paths.keySet()) + ")(?=/|$)")
                .matcher(text)
                .replaceAll(path -> Matcher.quoteReplacement(paths.get(path.group())));
    }
}
