package dev.gfxkiln.server.database;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JavaType;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.config.ConfigRegistry;
import org.jdbi.v3.core.mapper.ColumnMapper;
import org.jdbi.v3.core.mapper.RowMapper;
import org.jdbi.v3.core.mapper.SingleColumnMapper;
import org.jdbi.v3.core.mapper.reflect.ConstructorMapper;
import org.jdbi.v3.core.spi.JdbiPlugin;
import org.jdbi.v3.core.statement.StatementContext;
import org.jdbi.v3.core.statement.StatementCustomizer;
import org.jspecify.annotations.Nullable;

/**
 * How Java values are stored. An enum is its name, and a collection of plain values is an array. A record, a type with
 * several kinds or a map is JSON, in a text or a jsonb column, and so is a list of them. A chip is read from its name.
 *
 * <p>A row of several columns fills a record by name: {@code build_id} goes to {@code buildId}. Spare columns are
 * ignored, and a component without a column is an error.
 */
final class SqlTypes implements JdbiPlugin {
    private static final Map<Class<?>, RowMapper<?>> RECORD_ROWS = new ConcurrentHashMap<>();

    record JsonList(@JsonValue List<?> values) {}

    @Override
    public void customizeJdbi(Jdbi jdbi) {
        jdbi.registerRowMapper(SqlTypes::recordRow)
                .registerColumnMapper(SqlTypes::jsonColumn)
                .registerColumnMapper(
                        Chip.class,
                        (row, column, context) -> ChipCatalog.standard().parse(row.getString(column)));
    }

    static StatementCustomizer binding(@Nullable Object[] parameters) {
        return new StatementCustomizer() {
            @Override
            public void beforeExecution(PreparedStatement statement, StatementContext context) throws SQLException {
                for (int i = 0; i < parameters.length; i++) {
                    bind(statement, i + 1, parameters[i]);
                }
            }
        };
    }

    private static void bind(PreparedStatement statement, int position, @Nullable Object value) throws SQLException {
        if (value instanceof Enum<?> constant) {
            statement.setString(position, constant.name());
        } else if (value instanceof Instant instant) {
            statement.setObject(position, instant.atOffset(ZoneOffset.UTC));
        } else if (value instanceof Collection<?> values) {
            statement.setObject(position, values.stream().map(String::valueOf).toArray(String[]::new));
        } else if (value instanceof Record || value instanceof Map) {
            // With no type given, PostgreSQL takes that of the column.
            statement.setObject(position, Json.write(value), Types.OTHER);
        } else {
            statement.setObject(position, value);
        }
    }

    private static Optional<ColumnMapper<?>> jsonColumn(Type type, ConfigRegistry config) {
        JavaType value = Json.MAPPER.constructType(type);
        if (!isJson(value)) {
            return Optional.empty();
        }
        return Optional.of((row, column, context) -> {
            String json = row.getString(column);
            return json == null ? null : Json.read(json, value);
        });
    }

    private static boolean isJson(JavaType type) {
        return type.isCollectionLikeType()
                ? isJson(type.getContentType())
                : type.isRecordType()
                        || type.isMapLikeType()
                        || type.getRawClass().isAnnotationPresent(JsonTypeInfo.class);
    }

    private static Optional<RowMapper<?>> recordRow(Type type, ConfigRegistry config) {
        return type instanceof Class<?> record && record.isRecord()
                ? Optional.of(RECORD_ROWS.computeIfAbsent(record, SqlTypes::byName))
                : Optional.empty();
    }

    private static <T> RowMapper<T> byName(Class<T> record) {
        try {
            Constructor<T> canonical = record.getDeclaredConstructor(Stream.of(record.getRecordComponents())
                    .map(RecordComponent::getType)
                    .toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return new RecordRow<>(record, ConstructorMapper.of(canonical));
        } catch (NoSuchMethodException e) {
            throw new LinkageError("Every record has a canonical constructor.", e);
        }
    }

    /** A lone column is the record itself, as JSON. */
    private static final class RecordRow<T> implements RowMapper<T> {
        private final Class<T> type;
        private final RowMapper<T> byName;

        /** Matching columns to components takes reflection, which costs more than a small query does. */
        private final Map<List<String>, RowMapper<T>> byColumns = new ConcurrentHashMap<>();

        RecordRow(Class<T> type, RowMapper<T> byName) {
            this.type = type;
            this.byName = byName;
        }

        @Override
        public RowMapper<T> specialize(ResultSet rows, StatementContext context) throws SQLException {
            ResultSetMetaData shape = rows.getMetaData();
            List<String> columns = new ArrayList<>();
            for (int column = 1; column <= shape.getColumnCount(); column++) {
                columns.add(shape.getColumnLabel(column));
            }
            RowMapper<T> matched = byColumns.get(columns);
            if (matched == null) {
                matched = columns.size() == 1
                        ? new SingleColumnMapper<>(
                                context.findColumnMapperFor(type).orElseThrow())
                        : byName.specialize(rows, context);
                byColumns.put(columns, matched);
            }
            return matched;
        }

        @Override
        public T map(ResultSet row, StatementContext context) throws SQLException {
            return specialize(row, context).map(row, context);
        }
    }
}
