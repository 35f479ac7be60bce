package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.primitives.Ints;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.network.Network;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Requests to one registry or web server. It logs in when it is asked to, and shows the login to that host alone. */
final class RegistryHttp {
    private static final Duration SILENCE = Duration.ofSeconds(60);

    /** A registry hashes and moves a blob before it answers its upload. */
    private static final Duration UPLOAD_SILENCE = Duration.ofMinutes(15);

    private static final int MAX_HOPS = 8;
    private static final int MAX_ANSWER_BYTES = 1 << 20;
    private static final Pattern PARAMETER = Pattern.compile("(\\w++)=\"([^\"]*+)\"");

    private final URI base;
    private final DockerLogins logins;
    private volatile @Nullable String authorization;

    record Body(long size, ImageStore.Content content) {
        static Body of(byte[] bytes) {
            return new Body(bytes.length, out -> out.write(bytes));
        }
    }

    RegistryHttp(URI base, DockerLogins logins) {
        this.base = base;
        this.logins = logins;
    }

    /** Empty for a 404. */
    Optional<InputStream> get(String path, Map<String, String> headers) throws IOException {
        HttpURLConnection answer = send("GET", path, headers, null, 200, 404);
        return answer.getResponseCode() == 404 ? Optional.empty() : Optional.of(answer.getInputStream());
    }

    /** A blob from an offset on, whether or not the server knows ranges. */
    InputStream open(ImageSource source, String path, Descriptor blob, long offset) throws IOException {
        HttpURLConnection answer = send(
                "GET",
                path,
                offset == 0 ? Map.of() : Map.of("Range", "bytes=" + offset + "-"),
                null,
                200,
                206,
                404,
                416);
        int status = answer.getResponseCode();
        if (status == 404) {
            throw Failure.failed(source.address() + " lacks the blob " + blob.digest() + ". Copy or export it again.");
        }
        long skipped = status == 206 ? offset : 0;
        if (status == 416
                || (answer.getContentLengthLong() >= 0 && skipped + answer.getContentLengthLong() != blob.size())) {
            answer.disconnect();
            throw source.damaged(blob);
        }
        InputStream in = answer.getInputStream();
        in.skipNBytes(offset - skipped);
        return in;
    }

    /** Follows redirects, and refuses any status but the expected ones. */
    HttpURLConnection send(
            String method, String path, Map<String, String> headers, @Nullable Body body, int... expected)
            throws IOException {
        URL url = new URL(base.toURL(), path);
        boolean loggedIn = false;
        for (int hop = 0; hop < MAX_HOPS; hop++) {
            boolean own = isOwn(url);
            HttpURLConnection answer = exchange(method, url, headers, own ? authorization : null, body);
            int status = answer.getResponseCode();
            String location = answer.getHeaderField("Location");
            if (status == 401 && own && !loggedIn) {
                authorization = logIn(String.valueOf(answer.getHeaderField("WWW-Authenticate")));
                loggedIn = true;
            } else if (status / 100 == 3 && location != null) {
                url = new URL(url, location);
            } else if (Ints.contains(expected, status)) {
                return answer;
            } else {
                throw refusal(method, url, answer);
            }
        }
        throw Failure.unavailable(base.getAuthority() + " redirects without end.");
    }

    static JsonNode json(HttpURLConnection answer) throws IOException {
        try (InputStream in = answer.getResponseCode() < 400 ? answer.getInputStream() : answer.getErrorStream()) {
            return in == null ? MissingNode.getInstance() : Json.MAPPER.readTree(in.readNBytes(MAX_ANSWER_BYTES));
        } catch (JsonProcessingException notJson) {
            return MissingNode.getInstance();
        }
    }

    private boolean isOwn(URL url) {
        return url.getProtocol().equalsIgnoreCase(base.getScheme())
                && url.getHost().equalsIgnoreCase(base.getHost())
                && (url.getPort() < 0 ? url.getDefaultPort() : url.getPort())
                        == (base.getPort() < 0 ? url.getDefaultPort() : base.getPort());
    }

    private static HttpURLConnection exchange(
            String method, URL url, Map<String, String> headers, @Nullable String login, @Nullable Body body) {
        if (!url.getProtocol().matches("https?")) {
            throw Failure.failed("A server pointed to a " + url.getProtocol() + " URL, which is not followed.");
        }
        try {
            HttpURLConnection connection = Network.open(method, url, body == null ? SILENCE : UPLOAD_SILENCE);
            headers.forEach(connection::setRequestProperty);
            if (login != null) {
                connection.setRequestProperty("Authorization", login);
            }
            if (body != null) {
                connection.setDoOutput(true);
                // A streamed request loses the challenge of a 401, so only what would not fit the heap is streamed.
                if (body.size() > Descriptor.MAX_DOCUMENT_BYTES) {
                    connection.setFixedLengthStreamingMode(body.size());
                }
                try (OutputStream out = connection.getOutputStream()) {
                    body.content().writeTo(out);
                }
            }
            connection.getResponseCode();
            return connection;
        } catch (IOException e) {
            throw Failure.unavailable("Cannot reach " + url.getAuthority() + ": " + Network.explain(url, e) + ".", e);
        }
    }

    /** Answers a challenge: with the password, or with the token that its authority gives for it. */
    private @Nullable String logIn(String challenge) throws IOException {
        Optional<DockerLogins.Login> login = logins.of(base.getAuthority());
        String basic = login.map(DockerLogins.Login::basic).orElse(null);
        Map<String, String> asked = PARAMETER
                .matcher(challenge)
                .results()
                .collect(Collectors.toMap(
                        pair -> pair.group(1).toLowerCase(Locale.ROOT),
                        pair -> pair.group(2),
                        (first, second) -> first));
        String realm = asked.get("realm");
        if (!challenge.regionMatches(true, 0, "Bearer", 0, 6) || realm == null) {
            return basic;
        }
        if (base.getScheme().equalsIgnoreCase("https") && !realm.startsWith("https://")) {
            throw Failure.failed(base.getAuthority() + " wants its login sent to " + Texts.start(realm, 200)
                    + " with no TLS, so it was not sent.");
        }
        String query = Stream.of("service", "scope")
                .flatMap(name -> Stream.ofNullable(asked.get(name))
                        .flatMap(values -> Stream.of(name.equals("scope") ? values.split(" ") : new String[] {values}))
                        .map(value -> name + "=" + ApiClient.encode(value)))
                .collect(joining("&"));
        Optional<String> refresh = login.flatMap(DockerLogins.Login::identityToken);
        HttpURLConnection answer = refresh.isPresent()
                ? exchange(
                        "POST",
                        new URL(realm),
                        Map.of(),
                        null,
                        Body.of((query + "&client_id=gfxkiln&grant_type=refresh_token&refresh_token="
                                        + ApiClient.encode(refresh.get()))
                                .getBytes(UTF_8)))
                : exchange("GET", new URL(realm + (realm.contains("?") ? "&" : "?") + query), Map.of(), basic, null);
        if (answer.getResponseCode() != 200) {
            throw refusal("GET", answer.getURL(), answer);
        }
        JsonNode granted = json(answer);
        return "Bearer "
                + granted.path(granted.hasNonNull("token") ? "token" : "access_token")
                        .asText()
                        .replaceAll("\\P{Graph}", "");
    }

    private Failure refusal(String method, URL url, HttpURLConnection answer) throws IOException {
        int status = answer.getResponseCode();
        String host = base.getAuthority();
        if (status == 401 || status == 403) {
            return new Failure(
                    Failure.Kind.UNAUTHENTICATED,
                    host
                            + (logins.of(host).isEmpty()
                                    ? " needs a login, and " + logins.file() + " has none for it."
                                    : " refused the login from " + logins.file() + " for this.")
                            + " Log in with `docker login " + host + "` or `oras login " + host + "`.");
        }
        String said = Texts.start(json(answer).at("/errors/0/message").asText(), 300);
        return new Failure(
                status >= 500 || status == 429 ? Failure.Kind.UNAVAILABLE : Failure.Kind.FAILED,
                url.getAuthority() + " answered " + method + " " + url.getPath() + " with HTTP " + status
                        + Network.through(url) + (said.isEmpty() ? "." : ": " + Texts.sentence(said)));
    }
}
