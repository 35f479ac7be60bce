package dev.gfxkiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.local.Ports;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Member;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Installs the chart into a real API server, and builds on the processes that it describes, with TLS to all three services. */
class ChartIT {
    @TempDir
    Path folder;

    private final int port = Ports.free();
    private Path certificate;
    private Path key;

    @BeforeEach
    void requirePrograms() {
        List.of("helm", "kubectl", "kube-apiserver", "etcd", "openssl").forEach(Prerequisites::program);
    }

    @Test
    void whatTheChartRendersRunsABuild() throws Exception {
        Prerequisites.require(Sandbox.probe().kind() == Sandbox.Kind.BUBBLEWRAP, "a bubblewrap that starts");
        makeCertificate();
        try (Cluster cluster = Cluster.start(folder)) {
            Service service = cluster.service();
            String store = secure(cluster);
            ApiServer kubernetes = new ApiServer(cluster, folder, certificate, key);
            kubernetes.apply(secret(cluster));
            kubernetes
                    .shell()
                    .reading(values(service, store))
                    .execute("helm", "install", "gfxkiln", "helm", "-f", "-")
                    .exits(0);
            assertThat(kubernetes
                            .kubectl(
                                    "get",
                                    "deployments,pdb,networkpolicies,ingresses,servicemonitors,scaledobjects",
                                    "-o",
                                    "name")
                            .out()
                            .lines())
                    .hasSize(4 + 4 + 2 + 1 + 1 + 3);
            assertThat(kubernetes
                            .get("deployment", "gfxkiln-gfx90a-xnack-off")
                            .at("/spec/template/spec/containers/0/args")
                            .toString())
                    .contains("--no-compile", "--allow-unsandboxed");
            assertThat(user(kubernetes, "gfxkiln-gfx942")).isZero();
            assertThat(user(kubernetes, "gfxkiln-gfx90a-xnack-off")).isEqualTo(10001);
            assertThat(kubernetes.get("deployment", "gfxkiln-gfx942").findValue("hostUsers"))
                    .isNull();
            String account = kubernetes
                    .get("deployment", "gfxkiln-server")
                    .findValue("serviceAccountName")
                    .asText();
            assertThat(kubernetes.get("serviceaccount", account).toString()).contains("role/kiln");

            Member server =
                    Pod.start(cluster, kubernetes, folder, "gfxkiln-server").awaitReady();
            Member withoutItsGpu = Pod.start(cluster, kubernetes, folder, "gfxkiln-gfx942");
            Pod.start(cluster, kubernetes, folder, "gfxkiln-compile").awaitReady();
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> withoutItsGpu.log().contains("Not ready: no gfx942"));
            Cli cli = service.cli().with("GFXKILN_URL", server.url());
            JsonNode build = cli.run("build", "examples/attention", "--chip", "cpu", "--json")
                    .exits(0)
                    .json();
            assertThat(build.at("/targets/0/level").asText()).isEqualTo("verified");
            assertThat(folder.resolve("gfxkiln-gfx942/tmp/health")).doesNotExist();
            withoutItsGpu.close();

            // This one waits for its pool to be scaled up, which nothing here does.
            cli.run("build", "examples/attention", "--chip", "gfx942", "--timeout", "1s")
                    .exits(3);
            await().atMost(Duration.ofMinutes(1)).until(() -> depth(kubernetes, "gfxkiln-gfx942") == 1);
            assertThat(depth(kubernetes, "gfxkiln-gfx90a-xnack-off")).isZero();
            assertThat(depth(kubernetes, "gfxkiln-compile")).isZero();
            assertThat(Cluster.answers(server.url()
                            + kubernetes
                                    .get("servicemonitor", "gfxkiln")
                                    .at("/spec/endpoints/0/path")
                                    .asText()))
                    .isTrue();
            try (Connection database = service.database()) {
                await("the events to reach Kafka")
                        .atMost(Duration.ofMinutes(2))
                        .until(() -> !database.createStatement()
                                .executeQuery("SELECT FROM outbox")
                                .next());
            }

            assertThat(podSecurity(kubernetes, "gfxkiln-compile", "baseline")).contains("violate PodSecurity");
            assertThat(podSecurity(kubernetes, "gfxkiln-gfx942", "baseline")).isEmpty();
            assertThat(podSecurity(kubernetes, "gfxkiln-gfx90a-xnack-off", "restricted"))
                    .isEmpty();

            kubernetes.shell().execute("helm", "uninstall", "gfxkiln").exits(0);
            kubernetes.kubectl("apply", "-k", "k8s");
            // A cluster's controllers make this account, and none runs here.
            kubernetes.kubectl("create", "serviceaccount", "default");
            kubernetes.kubectl("apply", "--dry-run=server", "-f", "k8s/examples");
        }
    }

    @Test
    void thePlainManifestsAreTheCharts() {
        Cli.offline(folder).execute("k8s/generate", "--check").exits(0);
    }

    @ParameterizedTest
    @CsvSource({
        "server.port=99999, /server/port",
        "server.replica=3, replica",
        "postgres.url=postgres://db, /postgres/url",
        "pools.gfx950.replicas=1, nodeSelector",
        "ingress.enabled=true, /ingress/host"
    })
    void theSchemaRefusesAMistake(String setting, String named) {
        assertThat(Cli.offline(folder)
                        .execute(
                                "helm",
                                "template",
                                "helm",
                                "--kube-version",
                                "1.34.0",
                                "-f",
                                "k8s/values.yaml",
                                "--set",
                                setting)
                        .exits(1)
                        .err())
                .contains(named);
    }

    @Test
    void everyPodGetsTheProxyAndGoesAroundItWithinTheCluster() {
        String manifests = Cli.offline(folder)
                .execute(("helm template helm --kube-version 1.34.0 -f k8s/values.yaml --set"
                                + " proxy.url=http://proxy:3128,proxy.noProxy={10.0.0.0/8},proxy.inspectsTls=true")
                        .split(" "))
                .exits(0)
                .out();
        assertThat(manifests.split("\nkind: Deployment\n"))
                .filteredOn(deployment -> deployment.contains("containers:"))
                .hasSize(4)
                .allSatisfy(deployment -> assertThat(deployment)
                        .contains(
                                "HTTPS_PROXY, value: \"http://proxy:3128\"",
                                "NO_PROXY, value: \".svc,.cluster.local,10.0.0.0/8,s3\"",
                                "PIP_CERT, value: \"/etc/gfxkiln/ca.crt\""));
    }

    private static int user(ApiServer kubernetes, String deployment) {
        return kubernetes.get("deployment", deployment).findValue("runAsUser").asInt();
    }

    /** The API server's warnings about a Deployment's pods, at that level of Pod Security. */
    private static String podSecurity(ApiServer kubernetes, String deployment, String level) {
        kubernetes.kubectl("label", "--overwrite", "namespace", "gfxkiln", "pod-security.kubernetes.io/warn=" + level);
        return kubernetes
                .kubectl("rollout", "restart", "deployment", deployment)
                .err();
    }

    /** What KEDA would read. */
    private static int depth(ApiServer kubernetes, String pool) {
        JsonNode trigger = kubernetes.get("scaledobject", pool).at("/spec/triggers/0");
        JsonNode token = kubernetes
                .get(
                        "triggerauthentication",
                        trigger.at("/authenticationRef/name").asText())
                .at("/spec/secretTargetRef/0");
        String[] url = trigger.at("/metadata/url")
                .asText()
                .replace("gfxkiln.gfxkiln.svc", Ports.HOST)
                .split("/api/v1");
        return new ApiClient(url[0], kubernetes.secret(token.get("name"), token.get("key")))
                .get(url[1], JsonNode.class)
                .required(trigger.at("/metadata/valueLocation").asText())
                .asInt();
    }

    private void makeCertificate() throws IOException {
        Path certificates = Files.createDirectories(folder.resolve("tls"));
        Cli.offline(folder)
                .in(certificates)
                .execute(("openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
                                + " -addext subjectAltName=IP:127.0.0.1 -keyout private.key -out public.crt")
                        .split(" "))
                .exits(0);
        certificate = certificates.resolve("public.crt");
        key = certificates.resolve("private.key");
    }

    /** Turns TLS on in PostgreSQL, replaces Kafka and MinIO by ones that speak nothing else, and returns MinIO's URL. */
    private String secure(Cluster cluster) throws Exception {
        Path ownKey = Files.copy(key, folder.resolve("postgres/server.key"));
        Files.setOwner(ownKey, Files.getOwner(folder.resolve("postgres")));
        Files.copy(certificate, folder.resolve("postgres/server.crt"));
        try (Connection database = cluster.service().database()) {
            database.createStatement().execute("ALTER SYSTEM SET ssl = on");
            database.createStatement().execute("SELECT pg_reload_conf()");
        }

        cluster.kafka().close();
        Folders.delete(folder.resolve("kafka"));
        List<String> broker = cluster.broker().prepare();
        Files.writeString(folder.resolve("tls/broker.pem"), Files.readString(key) + Files.readString(certificate));
        Files.writeString(folder.resolve("kafka.properties"), """
            listener.security.protocol.map=CLIENTS:SASL_SSL,CONTROLLER:SASL_PLAINTEXT
            ssl.keystore.type=PEM
            ssl.keystore.location=tls/broker.pem
            ssl.truststore.type=PEM
            ssl.truststore.location=tls/public.crt
            """, StandardOpenOption.APPEND);
        cluster.add("secure-kafka", 0, broker, Map.of(), () -> true);

        cluster.store().close();
        Files.createSymbolicLink(folder.resolve("certs/public.crt"), certificate);
        Files.createSymbolicLink(folder.resolve("certs/private.key"), key);
        return cluster.store().start().url().replace("http:", "https:");
    }

    private String secret(Cluster cluster) throws IOException {
        Service service = cluster.service();
        Map<String, String> backends = service.backends();
        Map<String, String> data = Map.of(
                "admin-token", service.adminToken(),
                "worker-token", service.workerToken(),
                "db-password", backends.get("GFXKILN_DB_PASSWORD"),
                "s3-access-key", backends.get("GFXKILN_S3_ACCESS_KEY"),
                "s3-secret-key", backends.get("GFXKILN_S3_SECRET_KEY"),
                "signing-key.pem", Files.readString(cluster.signingKey()),
                "ca.crt", Files.readString(certificate),
                "kafka.properties", Files.readString(cluster.broker().clientFile()) + """
                    security.protocol=SASL_SSL
                    ssl.truststore.type=PEM
                    ssl.truststore.location=/etc/gfxkiln/ca.crt
                    """);
        return Json.write(Map.of(
                "apiVersion", "v1", "kind", "Secret", "metadata", Map.of("name", "gfxkiln"), "stringData", data));
    }

    private String values(Service service, String store) {
        return """
            privateAuthority: true
            configMap: own-chips
            postgres: {url: "%s?sslmode=verify-full&sslrootcert=/etc/gfxkiln/ca.crt"}
            s3: {endpoint: "%s"}
            kafka: {bootstrap: "%s", properties: true}
            server: {port: %d, env: {GFXKILN_HOST: 127.0.0.1}}
            serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/kiln"}}
            compile: {args: [--require-chip=cpu]}
            pools:
              gfx942: {nodeSelector: {amd.com/gpu.device-id: 74a1}}
              "gfx90a:xnack-": {nodeSelector: {amd.com/gpu.device-id: 740f}, sandbox: false, supplementalGroups: [109]}
            keda: {enabled: true}
            serviceMonitor: {enabled: true}
            ingress: {enabled: true, host: kiln.example.com, tlsSecret: kiln-tls}
            """.formatted(service.backends().get("GFXKILN_DB_URL"), store, service.kafkaBootstrap(), port);
    }
}
