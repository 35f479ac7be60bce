package dev.gfxkiln.server.database;

import com.google.common.base.Throwables;
import dev.gfxkiln.server.limit.WatchedSockets;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.PGProperty;

/**
 * Wakes waiters on every server through LISTEN and NOTIFY. A notification is only a hint to look again: take
 * {@link #next} first and then read the database, so that nothing falls between the two.
 *
 * <p>The connection that listens also asks PostgreSQL for a sign of life, and so tells the pool when it hangs.
 */
@Singleton
public class Notifications {
    private static final Logger LOG = Logger.getLogger(Notifications.class);

    private final Map<String, Set<CompletableFuture<Boolean>>> waiters = new ConcurrentHashMap<>();
    private final Sql sql;
    private final String url;
    private final Properties settings = new Properties();
    private volatile boolean stopped;

    public Notifications(
            Sql sql,
            @ConfigProperty(name = "quarkus.datasource.jdbc.url") String url,
            @ConfigProperty(name = "quarkus.datasource.username") String user,
            @ConfigProperty(name = "quarkus.datasource.password") String password,
            @ConfigProperty(name = WatchedSockets.HANG_SECONDS, defaultValue = "" + WatchedSockets.DEFAULT_HANG_SECONDS)
                    int hangSeconds) {
        this.sql = sql;
        this.url = url;
        PGProperty.USER.set(settings, user);
        PGProperty.PASSWORD.set(settings, password);
        PGProperty.CONNECT_TIMEOUT.set(settings, hangSeconds);
        PGProperty.SOCKET_TIMEOUT.set(settings, hangSeconds);
        PGProperty.SSL_RESPONSE_TIMEOUT.set(settings, hangSeconds * 1000);
    }

    /** Wakes the topic's waiters once the current transaction commits. */
    public void publish(String topic) {
        sql.update("SELECT pg_notify('gfxkiln', ?)", topic);
    }

    /** Completes with true at the topic's next notification, or with false after {@code limit}. Never block in a callback. */
    public CompletableFuture<Boolean> next(String topic, Duration limit) {
        return next(List.of(topic), limit);
    }

    /** The same, for the first of several topics. */
    public CompletableFuture<Boolean> next(List<String> topics, Duration limit) {
        CompletableFuture<Boolean> woken = new CompletableFuture<>();
        topics.forEach(topic -> subscribe(topic, woken));
        return woken.completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS);
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The sets compare by identity.
    private void subscribe(String topic, CompletableFuture<Boolean> woken) {
        waiters.compute(topic, (key, present) -> {
            Set<CompletableFuture<Boolean>> set =
                    present == null ? Collections.newSetFromMap(new java.util.IdentityHashMap<>()) : present;
            set.add(woken);
            return set;
        });
        var unused = woken.whenComplete((value, error) -> waiters.computeIfPresent(topic, (key, set) -> {
            set.remove(woken);
            return set.isEmpty() ? null : set;
        }));
    }

    void start(@Observes StartupEvent event) {
        Thread thread = new Thread(this::listen, "notifications");
        thread.setDaemon(true);
        thread.start();
    }

    void stop(@Observes ShutdownEvent event) {
        stopped = true;
    }

    private void listen() {
        while (!stopped) {
            try (Connection connection = DriverManager.getConnection(url, settings);
                    Statement statement = connection.createStatement()) {
                statement.execute("LISTEN gfxkiln");
                DatabaseSockets.POOL.probeAnswered();
                List.copyOf(waiters.keySet()).forEach(this::wake);
                while (!stopped) {
                    relayForASecond(connection.unwrap(PGConnection.class));
                    statement.execute("SELECT 1");
                }
            } catch (SQLException e) {
                if (Throwables.getCausalChain(e).stream().anyMatch(SocketTimeoutException.class::isInstance)) {
                    DatabaseSockets.POOL.probeTimedOut();
                } else {
                    DatabaseSockets.POOL.probeAnswered();
                }
                LOG.warnf("Not listening to PostgreSQL: %s. Trying again in a second.", e.getMessage());
                java.util.concurrent.locks.LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    private void relayForASecond(PGConnection connection) throws SQLException {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
        while (System.nanoTime() - end < 0) {
            for (PGNotification notification : connection.getNotifications(1000)) {
                wake(notification.getParameter());
            }
        }
    }

    private void wake(String topic) {
        Set<CompletableFuture<Boolean>> woken = waiters.remove(topic);
        if (woken != null) {
            woken.forEach(waiter -> waiter.complete(true));
        }
    }
}
