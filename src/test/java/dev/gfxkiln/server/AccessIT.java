package dev.gfxkiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.Problem;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Service;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** Who may call what, and the limits on what they send. */
class AccessIT {
    /** The first pattern that a route matches names who may call it besides an admin. */
    private static final List<Map.Entry<String, Set<Role>>> POLICY = List.of(
            Map.entry("\\w+ /(workers/\\{name}/(offer|claims|toolchains).*|leases/.*)", Set.of(Role.WORKER)),
            Map.entry("(PUT|POST) /blobs/.*", Set.of(Role.BUILD, Role.WORKER)),
            Map.entry("GET /(blobs/.*|toolchains|queue/depth)", Set.of(Role.READ, Role.BUILD, Role.WORKER)),
            Map.entry("GET /mirrors", Set.of(Role.BUILD)),
            Map.entry("GET /(tokens|audit|webhooks).*", Set.of()),
            Map.entry(
                    "GET /(failures.*|targets/.*/(log|reproducer|bug-report|reduction)|builds/.*/bisect.*)",
                    Set.of(Role.BUILD)),
            Map.entry(
                    "(GET|POST) /(exports|specs|tunings|upgrades|comparisons|indexes|imports|targets/.*/reduction).*",
                    Set.of(Role.BUILD)),
            Map.entry("GET .*|POST /(resolve|dashboard/tickets)", Set.of(Role.READ, Role.BUILD)),
            Map.entry("POST /(builds.*|build-missing|flags|tags/.*)|PUT /(models|failures)/.*", Set.of(Role.BUILD)),
            Map.entry(".*", Set.of()));

    private final Service service = Service.shared();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Test
    void everyRouteHoldsEachRoleToThePolicy() throws Exception {
        Map<Role, String> secrets = new EnumMap<>(Role.class);
        for (Role role : Role.values()) {
            secrets.put(role, create(role).get("secret").asText());
        }
        JsonNode paths = Json.MAPPER
                .readTree(send("GET", "/q/openapi?format=json", null, "").body())
                .get("paths");
        assertThat(paths.size()).isGreaterThan(30);
        SoftAssertions softly = new SoftAssertions();
        for (Map.Entry<String, JsonNode> path : paths.properties()) {
            for (Map.Entry<String, JsonNode> operation : path.getValue().properties()) {
                String method = operation.getKey().toUpperCase(Locale.ROOT);
                String route = method + " " + path.getKey().replaceFirst("^/api/v1", "");
                Set<Role> allowed = POLICY.stream()
                        .filter(rule -> route.matches(rule.getKey()))
                        .findFirst()
                        .orElseThrow()
                        .getValue();
                // Nothing has this id and no route takes this body, so the calls that get through change nothing.
                String url = path.getKey().replaceAll("\\{\\w+}", "0");
                String body = method.equals("POST") || method.equals("PUT") ? "[]" : "";
                softly.assertThat(send(method, url, null, body).statusCode())
                        .as(route + " with no token")
                        .isEqualTo(401);
                for (Role role : Role.values()) {
                    int status = send(method, url + "?cursor=g", secrets.get(role), body)
                            .statusCode();
                    if (role == Role.ADMIN || allowed.contains(role)) {
                        softly.assertThat(status)
                                .as(route + " as " + role)
                                .isNotIn(401, 403)
                                .isLessThan(500);
                    } else {
                        softly.assertThat(status).as(route + " as " + role).isEqualTo(403);
                    }
                }
            }
        }
        softly.assertAll();
    }

    @Test
    void aRevokedOrExpiredTokenIsRefusedAndTheActIsAudited() throws SQLException {
        JsonNode revoked = create(Role.READ);
        JsonNode expired = create(Role.READ);
        Cli reader = service.cli().with("GFXKILN_URL", service.url());
        reader.with("GFXKILN_TOKEN", revoked.get("secret").asText())
                .run("fleet", "list")
                .exits(0);
        service.cli().run("token", "revoke", revoked.get("name").asText()).exits(0);
        Requests.sql("UPDATE token SET expires = now() WHERE name = '"
                + expired.get("name").asText() + "'");

        for (JsonNode token : List.of(revoked, expired)) {
            assertThat(reader.with("GFXKILN_TOKEN", token.get("secret").asText())
                            .run("fleet", "list")
                            .exits(4)
                            .err())
                    .contains("refused the token");
        }
        assertThat(service.cli().run("token", "audit").exits(0).out())
                .containsPattern("token.revoke +" + revoked.get("name").asText());
        assertThat(service.cli().run("token", "list", "--json").exits(0).out()).doesNotContain("gfxk_");
        assertThat(service.cli().run("token", "revoke", "admin").exits(2).err()).contains("GFXKILN_ADMIN_TOKEN");
    }

    @Test
    void aListingsBadLimitIsRefusedWithItsCause() throws Exception {
        HttpResponse<String> answer = send("GET", "/api/v1/builds?limit=0", service.adminToken(), "");
        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(answer.body()).contains("limit is 0, but it must be from 1 to 500");
    }

    @Test
    void badBodiesAreRefusedWithTheirCause() throws Exception {
        String source = "{\"name\":\"a.mlir\",\"sha256\":\"" + "0".repeat(64) + "\",\"size\":1}";
        String modules = "\"modules\":[{\"name\":\"a\",\"source\":" + source + "}]";
        Map<String, String> causes = Map.of(
                "",
                "empty",
                "{\"name\":",
                "end-of-input",
                "{\"chips\":[\"cpu\"]}",
                "name: a value is required",
                "{\"name\":\"a\",\"chipz\":[]}",
                "Did you mean 'chips'?",
                "{\"name\":\"a\",\"accept\":\"lodaed\"}",
                "inspected, loaded, verified",
                "{\"name\":\"../a\"}",
                "is not allowed",
                "{\"name\":\"a\"," + modules + "}",
                "never guesses a chip",
                "{\"name\":\"a\",\"chips\":[" + "\"cpu\",".repeat(1024) + "\"cpu\"]," + modules + "}",
                "the limit is 1024",
                "{\"labels\":{},\"x\":" + "[".repeat(100),
                "nesting depth",
                " ".repeat(4 << 20) + "{}",
                "larger than the limit");
        for (Map.Entry<String, String> bad : causes.entrySet()) {
            HttpResponse<String> response = send("POST", "/api/v1/builds", service.adminToken(), bad.getKey());
            assertThat(response.statusCode()).as(bad.getValue()).isIn(400, 413);
            assertThat(response.headers().firstValue("Content-Type").orElse("")).startsWith(Problem.MEDIA_TYPE);
            assertThat(response.body()).contains(bad.getValue()).doesNotContain("dev.gfxkiln");
        }
        assertThat(send("GET", "/api/v1/models/a%00b", service.adminToken(), "").statusCode())
                .isEqualTo(400);
        HttpRequest latin1 = HttpRequest.newBuilder(URI.create(service.url() + "/api/v1/builds"))
                .header("Content-Type", "application/json")
                .header("Authorization", "Bearer " + service.adminToken())
                .POST(HttpRequest.BodyPublishers.ofString("{\"name\":\"modèle\"}", StandardCharsets.ISO_8859_1))
                .build();
        assertThat(http.send(latin1, HttpResponse.BodyHandlers.ofString()).body())
                .contains("is not UTF-8", "400");
    }

    @Test
    void onlyAnAdminPassesOtherTokensBuilds() {
        assertThatThrownBy(() -> new Requests(Requests.token(Role.BUILD))
                        .set("priority", 1)
                        .submit("cpu"))
                .hasMessageContaining("needs the role admin");
    }

    @Test
    void aTokenInSteadyUseIsRefusedAsSoonAsItsRevocationIsAnswered() throws Exception {
        for (int round = 0; round < 3; round++) {
            Token token = createReader(null);
            assertThat(statusFor(token)).isEqualTo(200);
            CompletableFuture<Void> revoked =
                    CompletableFuture.runAsync(() -> service.api().call("DELETE", "/tokens/" + token.name(), null));
            while (!revoked.isDone()) {
                statusFor(token);
            }
            revoked.join();
            assertThat(statusFor(token)).isEqualTo(401);
        }
    }

    @Test
    void aTokenInSteadyUseIsRefusedAsSoonAsItExpires() throws Exception {
        Token token = createReader(Instant.now().plusSeconds(3));
        assertThat(statusFor(token)).isEqualTo(200);
        while (!Instant.now().isAfter(token.expires())) {
            statusFor(token);
        }
        assertThat(statusFor(token)).isEqualTo(401);
    }

    private int statusFor(Token token) throws Exception {
        return send("GET", "/api/v1/keys", token.secret(), "").statusCode();
    }

    private Token createReader(Instant expires) {
        return service.api()
                .post(
                        "/tokens",
                        new Token.Request("t" + UUID.randomUUID(), Role.READ, List.of(), expires),
                        Token.class);
    }

    private JsonNode create(Role role) {
        return service.cli()
                .run("token", "create", "t" + UUID.randomUUID(), "--role", role.word(), "--json")
                .exits(0)
                .json();
    }

    private HttpResponse<String> send(String method, String path, String token, String body) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(service.url() + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
