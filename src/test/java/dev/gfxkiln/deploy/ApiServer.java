package dev.gfxkiln.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.local.Ports;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A real kube-apiserver and etcd on loopback. With no controllers and no kubelet, it stores objects and runs nothing. */
final class ApiServer {
    private static final String DEFINITION = """
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: %2$ss.%3$s}
        spec:
          group: %3$s
          scope: Namespaced
          names: {kind: %1$s, plural: %2$ss}
          versions:
            - name: %4$s
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """;

    private final Cli shell;

    ApiServer(Cluster cluster, Path folder, Path certificate, Path key) throws IOException, InterruptedException {
        String etcd = "http://" + Ports.HOST + ":" + Ports.free();
        String peers = "http://" + Ports.HOST + ":" + Ports.free();
        cluster.add(
                "etcd",
                0,
                List.of(
                        Prerequisites.program("etcd").toString(),
                        "--listen-client-urls=" + etcd,
                        "--advertise-client-urls=" + etcd,
                        "--listen-peer-urls=" + peers),
                Map.of(),
                () -> true);

        int port = Ports.free();
        String token = UUID.randomUUID().toString();
        Path tokens = Files.writeString(folder.resolve("tokens.csv"), token + ",admin,admin,system:masters\n");
        Path configuration = Files.writeString(
                folder.resolve("kubeconfig"), """
                    apiVersion: v1
                    kind: Config
                    current-context: test
                    clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: %s}}]
                    users: [{name: test, user: {token: %s}}]
                    contexts: [{name: test, context: {cluster: test, user: test, namespace: gfxkiln}}]
                    """.formatted(port, Json.write(certificate.toString()), token));
        shell = Cli.offline(folder).with("KUBECONFIG", configuration.toString()).with("HOME", folder.toString());
        cluster.add(
                        "kube-apiserver",
                        port,
                        List.of(
                                Prerequisites.program("kube-apiserver").toString(),
                                "--etcd-servers=" + etcd,
                                "--bind-address=" + Ports.HOST,
                                "--advertise-address=" + Ports.HOST,
                                "--endpoint-reconciler-type=none",
                                "--secure-port=" + port,
                                "--tls-cert-file=" + certificate,
                                "--tls-private-key-file=" + key,
                                "--token-auth-file=" + tokens,
                                "--service-account-issuer=test",
                                "--service-account-key-file=" + key,
                                "--service-account-signing-key-file=" + key,
                                "--service-cluster-ip-range=192.0.2.0/24"),
                        Map.of(),
                        () -> Ports.isListening(port)
                                && shell.execute("kubectl", "get", "--raw=/readyz")
                                                .exit()
                                        == 0)
                .awaitReady();
        kubectl("create", "namespace", "gfxkiln");
        // These stand in for KEDA's and Prometheus's own definitions, and check no field.
        apply(definition("ScaledObject", "keda.sh", "v1alpha1")
                + definition("TriggerAuthentication", "keda.sh", "v1alpha1")
                + definition("ServiceMonitor", "monitoring.coreos.com", "v1"));
        kubectl("wait", "--for=condition=established", "customresourcedefinitions", "--all");
    }

    /** The environment in which helm and kubectl reach this server. */
    Cli shell() {
        return shell;
    }

    void apply(String manifests) {
        shell.reading(manifests).execute("kubectl", "apply", "-f", "-").exits(0);
    }

    JsonNode get(String kind, String name) {
        return kubectl("get", kind, name, "-o", "json").json();
    }

    /** The value that a reference with a Secret's name and a key stands for. */
    String secret(JsonNode name, JsonNode key) {
        String encoded =
                get("secret", name.asText()).get("data").required(key.asText()).asText();
        return new String(Base64.getDecoder().decode(encoded), UTF_8);
    }

    Cli.Result kubectl(String... arguments) {
        return shell.execute(Stream.concat(Stream.of("kubectl"), Stream.of(arguments))
                        .toList())
                .exits(0);
    }

    private static String definition(String kind, String group, String version) {
        return DEFINITION.formatted(kind, kind.toLowerCase(Locale.ROOT), group, version);
    }
}
