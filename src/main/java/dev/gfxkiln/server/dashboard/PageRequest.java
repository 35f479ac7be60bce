package dev.gfxkiln.server.dashboard;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import jakarta.enterprise.context.RequestScoped;
import java.net.URI;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The current request for a page. */
@RequestScoped
public class PageRequest {
    private URI address = URI.create(Routes.HOME);
    private @Nullable Token token;
    private String csrf = "";
    private long seen = Long.MAX_VALUE;

    void begin(URI requested) {
        address = requested;
    }

    void signIn(Token holder, String cookie) {
        token = holder;
        csrf = Sessions.csrf(cookie);
    }

    void saw(long auditEntry) {
        seen = auditEntry;
    }

    /** The latest entry of the audit log that the page knows of. */
    public long seen() {
        return seen;
    }

    /** The service's URL as this request has it. Behind a proxy the page's script knows better. */
    public String origin() {
        return address.getScheme() + "://" + address.getRawAuthority();
    }

    /** Null without a session. */
    public @Nullable Token token() {
        return token;
    }

    public String csrf() {
        return csrf;
    }

    public boolean mayBuild() {
        return token != null && token.allows(Role.BUILD);
    }

    public boolean mayAdminister() {
        return token != null && token.allows(Role.ADMIN);
    }

    /** The page's path and query. */
    public String url() {
        return address.getRawPath() + (address.getRawQuery() == null ? "" : "?" + address.getRawQuery());
    }

    /** The same view, from another place in its listing. */
    public String from(String cursor) {
        return address.getRawPath() + "?"
                + Stream.concat(
                                Stream.of(requireNonNullElse(address.getRawQuery(), "")
                                                .split("&"))
                                        .filter(part -> !part.isEmpty() && !part.startsWith("cursor=")),
                                Stream.of("cursor=" + ApiClient.encode(cursor)))
                        .collect(joining("&"));
    }

    public String login() {
        return Routes.LOGIN + "?next=" + ApiClient.encode(url());
    }
}
