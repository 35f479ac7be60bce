package dev.gfxkiln.client;

import dev.gfxkiln.api.ApiClient;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A service that is reached, or started, only when it is first needed.
 */
public final class Connection {
    /** The name of the local service, whose port can change between runs. */
    public static final String LOCAL = "local";

    private final String name;
    private final Supplier<ApiClient> connector;
    private @Nullable ApiClient api;

    /** @param url empty for the local service */
    public Connection(Optional<String> url, Supplier<ApiClient> connector) {
        this.name = url.map(text -> new ApiClient(text, null).url()).orElse(LOCAL);
        this.connector = connector;
    }

    /** What keys and cached answers are filed under. */
    public String name() {
        return name;
    }

    public synchronized ApiClient api() {
        if (api == null) {
            api = connector.get();
        }
        return api;
    }

    /** Makes the next call find the service afresh: a local one may have to be started again. */
    public synchronized void forget() {
        api = null;
    }
}
