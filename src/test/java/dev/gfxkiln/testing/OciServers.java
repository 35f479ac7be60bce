package dev.gfxkiln.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.local.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A real registry that wants a token, the authority that gives one for a password, and a real nginx that wants that password. */
public final class OciServers implements AutoCloseable {
    public static final String USER = "me";
    public static final String PASSWORD = "pass:word";

    private static final String REGISTRY = """
            version: 0.1
            log: {level: error, accesslog: {disabled: true}}
            storage: {filesystem: {rootdirectory: registry-data}}
            http: {addr: "127.0.0.1:%d"}
            auth: {token: {realm: "http://127.0.0.1:%d/token", service: registry, issuer: test, rootcertbundle: token.pem}}
            """;
    private static final String NGINX = """
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {}
            http {
              client_body_temp_path other; proxy_temp_path other; fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
              log_format short '$request_uri $status $http_range';
              access_log access.log short;
              server {
                listen 127.0.0.1:%d; root site; auth_basic site; auth_basic_user_file passwords;
                location /no-ranges/ { alias site/; max_ranges 0; }
              }
            }
            """;

    public final String registryHost = Ports.HOST + ":" + Ports.free();
    public final String siteHost = Ports.HOST + ":" + Ports.free();

    private final Path folder;
    private final HttpServer authority;
    private final Process nginx;
    private Process registry;

    public OciServers(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        Prerequisites.program("docker-registry");
        Prerequisites.require(Files.isExecutable(Path.of("/usr/sbin/nginx")), "Debian's nginx");
        Cli.offline(folder)
                .in(folder)
                .execute(
                        "sh",
                        "-c",
                        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout token.key -out token.pem")
                .exits(0);
        authority = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        authority.createContext("/token", this::grant);
        authority.start();
        Files.writeString(
                folder.resolve("registry.yml"),
                REGISTRY.formatted(port(registryHost), authority.getAddress().getPort()));
        Files.writeString(folder.resolve("nginx.conf"), NGINX.formatted(port(siteHost)));
        Files.writeString(folder.resolve("passwords"), USER + ":{PLAIN}" + PASSWORD.replace(":", "") + "\n");
        Files.createDirectories(site());
        Files.writeString(
                Files.createDirectories(dockerConfig()).resolve("config.json"),
                Json.write(Map.of(
                        "auths",
                        Map.of(
                                registryHost,
                                Map.of("auth", base64(USER + ":" + PASSWORD)),
                                "http://" + siteHost + "/",
                                Map.of("username", USER, "password", PASSWORD.replace(":", ""))))));
        nginx = start(siteHost, "/usr/sbin/nginx", "-p", folder.toString(), "-c", "nginx.conf", "-e", "stderr");
        startRegistry();
    }

    /** The folder that nginx serves. */
    public Path site() {
        return folder.resolve("site");
    }

    public String siteLog() throws IOException {
        return Files.readString(folder.resolve("access.log"));
    }

    /** For DOCKER_CONFIG, with a login to both. */
    public Path dockerConfig() {
        return folder.resolve("docker");
    }

    public void startRegistry() throws IOException {
        registry = start(registryHost, "docker-registry", "serve", "registry.yml");
    }

    public void stopRegistry() {
        registry.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        stopRegistry();
        nginx.destroyForcibly().onExit().join();
        authority.stop(0);
    }

    private Process start(String host, String... command) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        folder.resolve("servers.log").toFile()))
                .start();
        await().atMost(Duration.ofMinutes(1)).until(() -> Ports.isListening(port(host)));
        return process;
    }

    private void grant(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!("Basic " + base64(USER + ":" + PASSWORD))
                    .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                exchange.sendResponseHeaders(401, -1);
                return;
            }
            List<Object> access = Pattern.compile("scope=repository:([^:]+):([^&]+)")
                    .matcher(exchange.getRequestURI().getQuery())
                    .results()
                    .<Object>map(scope -> Map.of(
                            "type",
                            "repository",
                            "name",
                            scope.group(1),
                            "actions",
                            List.of(scope.group(2).split(","))))
                    .toList();
            Base64.Encoder encoder = Base64.getUrlEncoder().withoutPadding();
            String signed =
                    encoder.encodeToString(Json.bytes(Map.of("alg", "RS256", "x5c", List.of(pem("token.pem"))))) + "."
                            + encoder.encodeToString(Json.bytes(Map.of(
                                    "iss",
                                    "test",
                                    "aud",
                                    "registry",
                                    "exp",
                                    Instant.now().getEpochSecond() + 600,
                                    "access",
                                    access)));
            java.security.Signature signature = java.security.Signature.getInstance("SHA256withRSA");
            signature.initSign(KeyFactory.getInstance("RSA")
                    .generatePrivate(new PKCS8EncodedKeySpec(Base64.getDecoder().decode(pem("token.key")))));
            signature.update(signed.getBytes(UTF_8));
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody()
                    .write(Json.bytes(Map.of("token", signed + "." + encoder.encodeToString(signature.sign()))));
        } catch (GeneralSecurityException e) {
            throw new IOException(e);
        }
    }

    private String pem(String file) throws IOException {
        return Files.readString(folder.resolve(file)).replaceAll("-----[A-Z ]+-----|\\s", "");
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private static int port(String host) {
        return Integer.parseInt(host.substring(host.indexOf(':') + 1));
    }
}
