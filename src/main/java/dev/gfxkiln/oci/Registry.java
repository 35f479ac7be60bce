package dev.gfxkiln.oci;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.ExclusiveLock;
import dev.gfxkiln.network.Network;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One repository of a registry that speaks the OCI distribution protocol. */
final class Registry implements ImageStore {
    private static final Pattern ADDRESS = Pattern.compile(
            "(?i:oci(?:\\+(https?))?)://((?:[\\w.-]+|\\[[\\da-f:.]+])(?::\\d{1,5})?)/([a-z0-9][a-z0-9._/-]{0,254}?)/*");
    private static final Pattern LOOPBACK = Pattern.compile("(localhost|127(\\.\\d+){3}|\\[::1])(:\\d+)?");
    private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]+)>;\\s*rel=\"?next");
    private static final Map<String, String> DOCUMENTS =
            Map.of("Accept", Descriptor.INDEX + ", " + Descriptor.MANIFEST);
    private static final int MAX_TAGS = 100_000;

    private final String address;
    private final Supplier<RegistryHttp> http;

    Registry(String typed, DockerLogins logins) {
        Matcher parts = ADDRESS.matcher(typed);
        if (!parts.matches() || parts.group(3).matches(".*[./]{2}.*")) {
            throw Failure.badInput(
                    "'" + Texts.withoutLogin(typed)
                            + "' does not name a repository. Write it like oci://registry.example.com/team/models: in lower case, with no tag and no password.");
        }
        String host = parts.group(2).toLowerCase(Locale.ROOT);
        String scheme = parts.group(1) == null ? null : parts.group(1).toLowerCase(Locale.ROOT);
        String path = "/v2/" + parts.group(3) + "/";
        address = "oci" + (scheme == null ? "" : "+" + scheme) + "://" + host + "/" + parts.group(3);
        http = Suppliers.memoize(() -> new RegistryHttp(
                URI.create((scheme == null ? usualScheme(host) : scheme) + "://" + host + path), logins));
    }

    static boolean isAddress(String text) {
        return text.matches("(?i)oci(\\+https?)?://.*");
    }

    /** Plain HTTP only on this machine, as Docker has it. A port with TLS answers that with a 400. */
    private static String usualScheme(String host) {
        if (!LOOPBACK.matcher(host).matches()) {
            return "https";
        }
        try {
            return Network.open("GET", URI.create("http://" + host + "/v2/").toURL(), Duration.ofSeconds(10))
                                    .getResponseCode()
                            == 400
                    ? "https"
                    : "http";
        } catch (IOException e) {
            throw Failure.unavailable("Cannot reach " + host + ": " + e.getMessage() + ".", e);
        }
    }

    @Override
    public String address() {
        return address;
    }

    @Override
    public List<String> tags() throws IOException {
        List<String> tags = new ArrayList<>();
        for (String page = "tags/list"; page != null && tags.size() < MAX_TAGS; ) {
            HttpURLConnection answer = http.get().send("GET", page, Map.of(), null, 200, 404);
            if (answer.getResponseCode() == 404) {
                break;
            }
            int before = tags.size();
            RegistryHttp.json(answer).path("tags").forEach(tag -> tags.add(tag.asText()));
            Matcher next = NEXT_PAGE.matcher(String.valueOf(answer.getHeaderField("Link")));
            page = next.find() && tags.size() > before ? next.group(1) : null;
        }
        return tags;
    }

    @Override
    public Optional<OciDocument> tagged(String tag) throws IOException {
        Optional<InputStream> found = http.get().get("manifests/" + ApiClient.encode(tag), DOCUMENTS);
        if (found.isEmpty()) {
            return Optional.empty();
        }
        try (InputStream in = found.get()) {
            return Optional.of(OciDocument.parse(in.readNBytes(Descriptor.MAX_DOCUMENT_BYTES), address + ":" + tag));
        }
    }

    @Override
    public InputStream openDocument(Descriptor document) throws IOException {
        return http.get()
                .get("manifests/sha256:" + document.sha256(), DOCUMENTS)
                .orElseThrow(() -> Failure.failed(address + " lacks the manifest " + document.digest()
                        + ". Copy all of the export's images, as with `skopeo copy --all`."));
    }

    @Override
    public InputStream open(Descriptor blob, long offset) throws IOException {
        return http.get().open(this, "blobs/sha256:" + blob.sha256(), blob, offset);
    }

    @Override
    public boolean has(Descriptor blob) throws IOException {
        return http.get()
                        .send("HEAD", "blobs/sha256:" + blob.sha256(), Map.of(), null, 200, 404)
                        .getResponseCode()
                == 200;
    }

    @Override
    public void put(Descriptor blob, Content content) throws IOException {
        String upload = http.get()
                .send("POST", "blobs/uploads/", Map.of(), RegistryHttp.Body.of(new byte[0]), 202)
                .getHeaderField("Location");
        if (upload == null) {
            throw Failure.unavailable(address + " did not say where to upload. Check that it is a registry.");
        }
        http.get()
                .send(
                        "PUT",
                        upload + (upload.contains("?") ? "&" : "?") + "digest=sha256:" + blob.sha256(),
                        Map.of("Content-Type", "application/octet-stream"),
                        new RegistryHttp.Body(blob.size(), content),
                        201);
    }

    @Override
    public Descriptor put(OciDocument document, List<String> tags) throws IOException {
        byte[] json = Json.bytes(document);
        Descriptor stored = Descriptor.of(requireNonNull(document.mediaType()), json);
        for (String reference : tags.isEmpty() ? List.of(stored.digest()) : tags) {
            http.get()
                    .send(
                            "PUT",
                            "manifests/" + reference,
                            Map.of("Content-Type", stored.mediaType()),
                            RegistryHttp.Body.of(json),
                            201);
        }
        return stored;
    }

    /** The protocol has no lock. */
    @Override
    public <T> T exclusively(ExclusiveLock.Work<T> work) throws IOException, InterruptedException {
        return work.run();
    }
}
