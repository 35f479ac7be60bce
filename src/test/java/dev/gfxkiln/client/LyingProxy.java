package dev.gfxkiln.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.testing.Service;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Stands between a client and the real service, and changes what passes as a test tells it to. */
public final class LyingProxy implements AutoCloseable {
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NORMAL)
            .build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private final Map<String, UnaryOperator<Reply>> replies = new ConcurrentHashMap<>();
    private volatile Consumer<ObjectNode> question = request -> {};

    /** @param sent how much of the body goes out before the connection is dropped */
    @SuppressWarnings("ArrayRecordComponent")
    public record Reply(int status, String type, byte[] body, int sent) {
        public Reply with(byte[] other) {
            return new Reply(status, type, other, other.length);
        }

        public Reply brokenAfter(int bytes) {
            return new Reply(status, type, body, Math.min(bytes, body.length));
        }

        public Reply edited(Consumer<JsonNode> edit) {
            JsonNode json = Json.read(new String(body, UTF_8), JsonNode.class);
            edit.accept(json);
            return with(Json.write(json).getBytes(UTF_8));
        }

        public static Reply badGateway() {
            return new Reply(502, "text/plain", new byte[0], 0);
        }
    }

    public LyingProxy() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::forward);
        server.start();
    }

    public String url() {
        return "http://localhost:" + server.getAddress().getPort();
    }

    /** Changes the replies to the paths under /api/v1 that match the pattern. */
    public void reply(String pattern, UnaryOperator<Reply> change) {
        replies.put(pattern, change);
    }

    /** Puts another question to resolve, so that the client gets a true and signed answer to something it did not ask. */
    public void ask(Consumer<ObjectNode> change) {
        question = change;
    }

    public void beHonest() {
        replies.clear();
        question = request -> {};
    }

    /** Each request so far, as its method, its path and any range. */
    public List<String> seen() {
        return seen;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void forward(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath().replace("/api/v1", "");
        seen.add((exchange.getRequestMethod() + " " + path + " "
                        + requireNonNullElse(exchange.getRequestHeaders().getFirst("Range"), ""))
                .strip());
        try (exchange) {
            Reply reply = upstream(exchange, path);
            for (Map.Entry<String, UnaryOperator<Reply>> change : replies.entrySet()) {
                reply = path.matches(change.getKey()) ? change.getValue().apply(reply) : reply;
            }
            exchange.getResponseHeaders().add("Content-Type", reply.type());
            exchange.sendResponseHeaders(reply.status(), reply.body().length == 0 ? -1 : reply.body().length);
            exchange.getResponseBody().write(reply.body(), 0, reply.sent());
            exchange.getResponseBody().flush();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Reply upstream(HttpExchange exchange, String path) throws IOException, InterruptedException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        if (path.equals("/resolve")) {
            ObjectNode request = (ObjectNode) Json.MAPPER.readTree(body);
            question.accept(request);
            body = Json.MAPPER.writeValueAsBytes(request);
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create(Service.shared().url() + exchange.getRequestURI()))
                .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
        for (String header : List.of("Authorization", "Content-Type", "Range", "Accept")) {
            Optional.ofNullable(exchange.getRequestHeaders().getFirst(header))
                    .ifPresent(value -> request.header(header, value));
        }
        HttpResponse<InputStream> response = client.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
        try (InputStream in = response.body()) {
            // An event stream has no end, so it is closed after its first event, as an impatient proxy would.
            byte[] content =
                    path.endsWith("/events") && response.statusCode() == 200 ? firstEvent(in) : in.readAllBytes();
            return new Reply(
                    response.statusCode(),
                    response.headers().firstValue("Content-Type").orElse("text/plain"),
                    content,
                    content.length);
        }
    }

    private static byte[] firstEvent(InputStream in) {
        return (new BufferedReader(new InputStreamReader(in, UTF_8))
                                .lines()
                                .filter(line -> line.startsWith("data:"))
                                .findFirst()
                                .orElse("")
                        + "\n\n")
                .getBytes(UTF_8);
    }
}
