package dev.gfxkiln.oci;

import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import java.util.Optional;

/** An image layout that a web server hosts. */
final class StaticSite extends ImageLayout {
    private final String url;
    private final RegistryHttp http;

    StaticSite(String address, DockerLogins logins) {
        if (!address.matches(
                "(?i)https?://([\\w.-]+|\\[[\\da-f:.]+])(:\\d{1,5})?(/([\\w.~+/ -]|%\\p{XDigit}{2})*+)?")) {
            throw Failure.badInput(
                    "'" + Texts.withoutLogin(address)
                            + "' is not the URL of a folder. Write it like https://models.example.com/minilm, with no password: that comes from Docker's configuration.");
        }
        url = address.replaceFirst("(/" + INDEX_FILE + "|/+)$", "").replace(" ", "%20");
        http = new RegistryHttp(URI.create(url + "/"), logins);
    }

    @Override
    public String address() {
        return url;
    }

    @Override
    Optional<InputStream> openIndex() throws IOException {
        return http.get(INDEX_FILE, Map.of("Cache-Control", "no-cache"));
    }

    @Override
    public InputStream open(Descriptor blob, long offset) throws IOException {
        return http.open(this, path(blob), blob, offset);
    }
}
