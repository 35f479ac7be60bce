package dev.gfxkiln.server.database;

import dev.gfxkiln.document.Json;
import io.quarkus.narayana.jta.QuarkusTransaction;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Statements that entities cannot express. They join the current transaction, or commit alone outside one. Parameters
 * may also be enums (stored by name), instants, and collections of strings ({@code text[]}).
 */
@Singleton
public class Sql {
    private final DataSource dataSource;

    public Sql(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    @FunctionalInterface
    public interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    public <T> T transaction(Supplier<T> work) {
        return QuarkusTransaction.joiningExisting().call(work::get);
    }

    /** Runs work that only reads in a transaction of its own, which sees the database as of one moment. */
    public <T> T snapshot(Supplier<T> work) {
        return QuarkusTransaction.requiringNew().call(() -> {
            update("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            return work.get();
        });
    }

    public void inTransaction(Runnable work) {
        QuarkusTransaction.joiningExisting().run(work);
    }

    public int update(String statement, @Nullable Object... parameters) {
        try (Connection connection = dataSource.getConnection();
                PreparedStatement prepared = connection.prepareStatement(statement)) {
            bind(prepared, parameters);
            return prepared.execute() ? 0 : prepared.getUpdateCount();
        } catch (SQLException e) {
            throw new jakarta.persistence.PersistenceException(e);
        }
    }

    public <T> List<T> list(String query, Row<T> row, @Nullable Object... parameters) {
        try (Connection connection = dataSource.getConnection();
                PreparedStatement prepared = connection.prepareStatement(query)) {
            bind(prepared, parameters);
            try (ResultSet rows = prepared.executeQuery()) {
                List<T> values = new ArrayList<>();
                while (rows.next()) {
                    values.add(row.read(rows));
                }
                return values;
            }
        } catch (SQLException e) {
            throw new jakarta.persistence.PersistenceException(e);
        }
    }

    public <T> Optional<T> first(String query, Row<T> row, @Nullable Object... parameters) {
        return list(query, row, parameters).stream().findFirst();
    }

    public List<String> strings(String query, @Nullable Object... parameters) {
        return list(query, row -> row.getString(1), parameters);
    }

    /** The first column of the first row; 0 when it is null or there is no row. */
    public long number(String query, @Nullable Object... parameters) {
        return first(query, row -> row.getLong(1), parameters).orElse(0L);
    }

    public boolean exists(String query, @Nullable Object... parameters) {
        return first(query + " LIMIT 1", row -> true, parameters).isPresent();
    }

    /** Waits for a named lock, which is held until the transaction ends. */
    public void lock(String name) {
        update("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", name);
    }

    /** The database's clock, which all servers share. */
    public Instant now() {
        return first("SELECT clock_timestamp()", row -> row.getTimestamp(1).toInstant())
                .orElseThrow();
    }

    public static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        Timestamp time = row.getTimestamp(column);
        return time == null ? null : time.toInstant();
    }

    public static List<String> array(ResultSet row, String column) throws SQLException {
        return List.of((String[]) row.getArray(column).getArray());
    }

    public static <T> @Nullable T json(ResultSet row, String column, Class<T> type) throws SQLException {
        String json = row.getString(column);
        return json == null ? null : Json.read(json, type);
    }

    private static void bind(PreparedStatement statement, @Nullable Object[] parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            Object value = parameters[i];
            if (value instanceof Enum<?> constant) {
                statement.setString(i + 1, constant.name());
            } else if (value instanceof Instant instant) {
                statement.setObject(i + 1, instant.atOffset(java.time.ZoneOffset.UTC));
            } else if (value instanceof Collection<?> strings) {
                statement.setObject(i + 1, strings.stream().map(String::valueOf).toArray(String[]::new));
            } else {
                statement.setObject(i + 1, value);
            }
        }
    }
}
