package dev.gfxkiln.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.Folders;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The logins of Docker's config.json, and of the credential helpers that it names. */
final class DockerLogins {
    private static final int MAX_BYTES = 1 << 20;
    private static final int HELPER_SECONDS = 60;

    /** The user that stands for an identity token in a helper's answer. */
    private static final String TOKEN_USER = "<token>";

    private final Map<String, String> environment;

    record Login(String user, String secret) {
        String basic() {
            return "Basic " + Base64.getEncoder().encodeToString((user + ":" + secret).getBytes(UTF_8));
        }

        Optional<String> identityToken() {
            return user.equals(TOKEN_USER) ? Optional.of(secret) : Optional.empty();
        }

        @Override
        public String toString() {
            return user;
        }
    }

    DockerLogins(Map<String, String> environment) {
        this.environment = environment;
    }

    Path file() {
        String folder = environment.getOrDefault("DOCKER_CONFIG", "");
        return (folder.isBlank()
                        ? Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")), ".docker")
                        : Path.of(folder))
                .resolve("config.json");
    }

    /** @param host with its port, if it has one */
    Optional<Login> of(String host) throws IOException {
        if (!Files.isRegularFile(file())) {
            return Optional.empty();
        }
        JsonNode config = parse(Documents.text(file(), MAX_BYTES), file().toString());
        String helper = config.path("credHelpers")
                .path(host)
                .asText(config.path("credsStore").asText());
        Optional<Login> helped = helper.isEmpty() ? Optional.empty() : ask("docker-credential-" + helper, host);
        return helped.or(() -> config.path("auths").properties().stream()
                .filter(entry -> entry.getKey().replaceAll("^https?://|/.*", "").equalsIgnoreCase(host))
                .flatMap(entry -> stored(entry.getValue()).stream())
                .findFirst());
    }

    private static Optional<Login> stored(JsonNode entry) {
        if (!entry.path("identitytoken").asText().isEmpty()) {
            return Optional.of(new Login(TOKEN_USER, entry.get("identitytoken").asText()));
        }
        String[] halves = new String(
                        org.apache.commons.codec.binary.Base64.decodeBase64(
                                entry.path("auth").asText()),
                        UTF_8)
                .split(":", 2);
        return halves.length == 2
                ? Optional.of(new Login(halves[0], halves[1]))
                : Optional.of(new Login(
                                entry.path("username").asText(),
                                entry.path("password").asText()))
                        .filter(login -> !login.user().isEmpty());
    }

    private Optional<Login> ask(String helper, String host) throws IOException {
        Path program = Optional.of(helper)
                .filter(name -> !name.contains("/"))
                .flatMap(name -> Folders.program(name, environment.getOrDefault("PATH", ""), Path.of("")))
                .orElseThrow(() -> new Failure(
                        Failure.Kind.UNAUTHENTICATED,
                        file() + " names the credential helper " + helper + ", which is not on PATH."));
        ProcessBuilder builder =
                new ProcessBuilder(program.toString(), "get").redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process = builder.start();
        try (InputStream out = process.getInputStream()) {
            try (OutputStream in = process.getOutputStream()) {
                in.write(host.getBytes(UTF_8));
            } catch (IOException unread) {
                // It has answered without reading, and its exit code says how.
            }
            if (!process.waitFor(HELPER_SECONDS, TimeUnit.SECONDS)) {
                throw Failure.unavailable(helper + " did not answer in " + HELPER_SECONDS + " seconds.");
            }
            // A helper fails when it has no login for the host.
            if (process.exitValue() != 0) {
                return Optional.empty();
            }
            JsonNode answer = parse(new String(out.readNBytes(MAX_BYTES), UTF_8), "The answer of " + helper);
            return Optional.of(new Login(
                    answer.path("Username").asText(), answer.path("Secret").asText()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(helper + " was interrupted");
        } finally {
            process.destroyForcibly();
        }
    }

    /** The parser's own message is left out, since it would quote a secret. */
    private static JsonNode parse(String json, String what) {
        try {
            return Json.MAPPER.readTree(json);
        } catch (JsonProcessingException e) {
            throw Failure.badInput(
                    what + " is not JSON, at line " + e.getLocation().getLineNr() + ". Log in again.");
        }
    }
}
