package dev.gfxkiln.server.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.local.Installation;
import dev.gfxkiln.local.Ports;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Service;
import jakarta.ws.rs.HttpMethod;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DashboardAccessIT {
    private final Service service = Service.shared();

    private record Route(String method, String path, Role role) {}

    /** Every route outside the API but the open ones, with the role that it is meant to need. */
    private static List<Route> routes() {
        List<Route> routes = new ArrayList<>();
        for (var type : new ClassFileImporter().importPackages("dev.gfxkiln.server")) {
            if (!type.isAnnotatedWith(jakarta.ws.rs.Path.class)) {
                continue;
            }
            String root = type.getAnnotationOfType(jakarta.ws.rs.Path.class).value();
            for (Method method :
                    root.startsWith("/api") ? new Method[0] : type.reflect().getMethods()) {
                jakarta.ws.rs.Path rest = method.getAnnotation(jakarta.ws.rs.Path.class);
                String path = (root + (rest == null ? "" : rest.value())).replaceAll("\\{\\w+}", "0");
                Stream.of(method.getAnnotations())
                        .flatMap(annotation ->
                                Stream.ofNullable(annotation.annotationType().getAnnotation(HttpMethod.class)))
                        .map(HttpMethod::value)
                        .filter(verb -> !path.equals("/") && !(path.equals(Routes.LOGIN) && !verb.equals("DELETE")))
                        .forEach(verb -> routes.add(new Route(verb, path, role(verb, path))));
            }
        }
        assertThat(routes).hasSizeGreaterThan(15);
        return routes;
    }

    private static Role role(String verb, String path) {
        boolean acts = verb.equals("POST");
        if (path.matches(".*/(audit|bundles).*") || (acts && path.matches(".*/(workers|mirrors).*"))) {
            return Role.ADMIN;
        }
        return acts || path.matches(".*/(failures|targets|tunings|upgrades|mirrors).*") ? Role.BUILD : Role.READ;
    }

    @Test
    void everyRouteNeedsASessionItsRoleAndForAChangeTheCsrfToken() throws Exception {
        List<Route> routes = routes();
        Visitor stranger = new Visitor(service.url());
        for (Route route : routes) {
            HttpResponse<String> answer = stranger.send(route.method(), route.path(), "");
            assertThat(answer.statusCode())
                    .as("%s", route)
                    .isEqualTo(route.method().equals("GET") ? 303 : 401);
            assertThat(answer.headers().firstValue("Content-Security-Policy").orElseThrow())
                    .contains("default-src 'none'")
                    .doesNotContain("unsafe");
        }
        String anothersCsrf = Visitor.signedIn(service.adminToken()).csrf();
        for (Role role : List.of(Role.READ, Role.BUILD, Role.ADMIN)) {
            Token token = Visitor.newToken(role);
            for (Route route : routes) {
                Visitor visitor = Visitor.signedIn(token.secret());
                String csrf = visitor.csrf();
                if (!route.method().equals("GET")) {
                    for (String[] headers :
                            List.of(new String[0], new String[] {Routes.CSRF_HEADER, anothersCsrf}, new String[] {
                                Routes.CSRF_HEADER, csrf, "Sec-Fetch-Site", "same-site"
                            })) {
                        assertThat(visitor.send(route.method(), route.path(), "", headers)
                                        .statusCode())
                                .as("%s forged", route)
                                .isEqualTo(403);
                    }
                }
                assertThat(visitor.send(route.method(), route.path(), "", Routes.CSRF_HEADER, csrf)
                                .statusCode())
                        .as("%s as %s", route, role)
                        .isIn(token.allows(route.role()) ? List.of(200, 204, 400, 404) : List.of(403));
            }
        }
        assertThat(stranger.get("/q/openapi").body())
                .contains("/api/v1/dashboard/tickets")
                .doesNotContain(" /dashboard", "\"/dashboard");
    }

    @Test
    void loginRefusesWrongTokensWorkersAndForgedForms() throws Exception {
        Visitor visitor = new Visitor(service.url());
        assertThat(visitor.logIn("token=wrong").body()).contains("unknown, expired or revoked");
        assertThat(visitor.logIn("token=" + service.workerToken()).body()).contains("may not read the dashboard");
        assertThat(visitor.send("POST", Routes.LOGIN, "token=" + service.adminToken())
                        .statusCode())
                .isEqualTo(403);
        assertThat(visitor.get("/dashboard/failures?owner=node").headers().firstValue("Location"))
                .contains("/dashboard/login?next=%2Fdashboard%2Ffailures%3Fowner%3Dnode");

        HttpResponse<String> accepted = visitor.logIn(
                "token=+" + service.adminToken() + "%0D%0A&next=/q/health", "Origin", "https://127.0.0.1");
        assertThat(accepted.headers().firstValue("Location")).contains("/dashboard");
        assertThat(accepted.headers().firstValue("Set-Cookie").orElseThrow())
                .contains("HttpOnly", "SameSite=Lax", "Secure")
                .doesNotContain(service.adminToken());
    }

    @Test
    void aSessionEndsWithItsTokenItsSecretOrItsTime() throws Exception {
        for (String ending : List.of(
                "UPDATE token SET expires = now() WHERE name = ?",
                "UPDATE token SET secret_sha256 = name WHERE name = ?",
                "UPDATE dashboard_session SET expires = now() WHERE token = ?")) {
            Token token = Visitor.newToken(Role.READ);
            Visitor visitor = Visitor.signedIn(token.secret());
            assertThat(visitor.get("/dashboard").statusCode()).isEqualTo(200);
            try (Connection database = service.database();
                    PreparedStatement statement = database.prepareStatement(ending)) {
                statement.setString(1, token.name());
                statement.execute();
            }
            assertThat(visitor.get("/dashboard").statusCode()).as(ending).isEqualTo(303);
        }
    }

    @Test
    void aLinkSignsInOnceAndHoldsNoToken() throws Exception {
        assertThat(service.cli().run("dashboard").exits(0).out().strip()).isEqualTo(service.url() + "/dashboard");
        String link = service.cli()
                .run("dashboard", "--login", "--json")
                .exits(0)
                .json()
                .get("url")
                .asText();
        assertThat(link).doesNotContain(service.adminToken());
        String ticket = URI.create(link).getFragment();

        Visitor visitor = new Visitor(service.url());
        assertThat(visitor.send("GET", "/dashboard", "", "Cookie", ticket.replace("ticket", Routes.SESSION_COOKIE))
                        .statusCode())
                .isEqualTo(303);
        assertThat(visitor.logIn(ticket).statusCode()).isEqualTo(303);
        assertThat(visitor.get("/dashboard").statusCode()).isEqualTo(200);
        assertThat(new Visitor(service.url()).logIn(ticket).body()).contains("has been used");
    }

    @Test
    void badAddressesGetAPageThatSaysWhy() throws Exception {
        Visitor visitor = Visitor.signedIn(service.adminToken());
        Map<String, String> reasons = Map.of(
                "/dashboard?span=dya", "Did you mean",
                "/dashboard/builds?cursor=x", "did not come from this listing",
                "/dashboard/builds?name=%00a", "NUL",
                "/dashboard/failures?since=soon", "is not a time",
                "/dashboard/models/%3Cb%3Ebold", "&lt;b&gt;bold",
                "/dashboard/nowhere", "Nothing here");
        for (var reason : reasons.entrySet()) {
            HttpResponse<String> answer = visitor.get(reason.getKey());
            assertThat(answer.statusCode()).as(reason.getKey()).isIn(400, 404);
            assertThat(answer.body()).startsWith("<!DOCTYPE html>").contains(reason.getValue());
        }
    }

    @Test
    void aSecondServerHonoursTheSessionAllowsAnonymousReadingAndLogsJson(@TempDir Path folder) throws Exception {
        int port = Ports.free();
        String second = "http://127.0.0.1:" + port;
        SigningKeys.generate(folder.resolve("key.pem"));
        Map<String, String> settings = new HashMap<>(service.backends());
        settings.putAll(Map.of(
                "GFXKILN_HOST",
                "127.0.0.1",
                "GFXKILN_PORT",
                "" + port,
                "GFXKILN_ADMIN_TOKEN",
                service.adminToken(),
                "GFXKILN_SIGNING_KEY_FILE",
                folder.resolve("key.pem").toString(),
                "GFXKILN_ANONYMOUS_READ",
                "true",
                "GFXKILN_LOG_JSON",
                "true"));
        Path log = folder.resolve("server.log");
        Process server = Cli.offline(folder)
                .with(settings)
                .process(Installation.current().command("serve"))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(4))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> !server.isAlive() || Cluster.answers(second + "/q/health/ready"));
            assertThat(server.isAlive()).as(Files.readString(log)).isTrue();

            Token token = Visitor.newToken(Role.ADMIN);
            Visitor visitor = Visitor.signedIn(token.secret());
            assertThat(visitor.get(second + "/dashboard/workers").body()).contains(token.name(), "Drain");
            assertThat(visitor.send(
                                    "POST",
                                    second + "/dashboard/builds/none/retry",
                                    "",
                                    Routes.CSRF_HEADER,
                                    visitor.csrf())
                            .statusCode())
                    .isEqualTo(404);
            service.api().call("DELETE", "/tokens/" + token.name(), null);
            assertThat(visitor.get("/dashboard").statusCode()).isEqualTo(303);
            assertThat(visitor.get(second + "/dashboard/workers").body())
                    .contains("Sign in", "Compile slots")
                    .doesNotContain("hx-post");
            assertThat(visitor.send("POST", second + "/dashboard/builds/none/retry", "")
                            .statusCode())
                    .isEqualTo(401);
            assertThat(visitor.send("POST", second + "/api/v1/dashboard/tickets", "")
                            .statusCode())
                    .isEqualTo(401);

            Build build = Matmuls.build(
                    service.cli().with("GFXKILN_URL", second).in(folder), "not a model", 1, "--chip", "gfx1100");
            assertThat(Files.readAllLines(log).stream()
                            .map(line -> Json.read(line, JsonNode.class)
                                    .at("/mdc/buildId")
                                    .asText()))
                    .contains(build.id());
        } finally {
            server.destroy();
            server.waitFor();
        }
    }
}
