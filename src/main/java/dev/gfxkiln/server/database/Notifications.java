package dev.gfxkiln.server.database;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/**
 * Wakes waiters on every server through LISTEN and NOTIFY. A notification is only a hint to look again: take
 * {@link #next} first and then read the database, so that nothing falls between the two.
 */
@Singleton
public class Notifications {
    private static final Logger LOG = Logger.getLogger(Notifications.class);

    private final Map<String, Set<CompletableFuture<Boolean>>> waiters = new ConcurrentHashMap<>();
    private final Sql sql;
    private final String url;
    private final String user;
    private final String password;
    private volatile boolean stopped;

    public Notifications(
            Sql sql,
            @ConfigProperty(name = "quarkus.datasource.jdbc.url") String url,
            @ConfigProperty(name = "quarkus.datasource.username") String user,
            @ConfigProperty(name = "quarkus.datasource.password") String password) {
        this.sql = sql;
        this.url = url;
        this.user = user;
        this.password = password;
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
            try (Connection connection = DriverManager.getConnection(url, user, password);
                    Statement statement = connection.createStatement()) {
                statement.execute("LISTEN gfxkiln");
                List.copyOf(waiters.keySet()).forEach(this::wake);
                do {
                    for (PGNotification notification :
                            connection.unwrap(PGConnection.class).getNotifications(10_000)) {
                        wake(notification.getParameter());
                    }
                } while (!stopped && !connection.isClosed());
            } catch (SQLException e) {
                LOG.warnf("Not listening to PostgreSQL: %s. Trying again in a second.", e.getMessage());
                java.util.concurrent.locks.LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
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
