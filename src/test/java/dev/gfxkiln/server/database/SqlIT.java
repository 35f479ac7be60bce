package dev.gfxkiln.server.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.testing.Service;
import java.sql.SQLException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class SqlIT {
    private final Sql sql = new Sql(Service.shared().dataSource());

    private record Note(String text) {}

    private record Row(
            long taskId,
            DayOfWeek day,
            Instant at,
            List<String> names,
            List<Long> ids,
            Note note,
            List<Note> notes,
            Map<String, Note> byName,
            @Nullable Note absent,
            @Nullable Long none) {}

    @Test
    void everyKindOfValueComesBackByItsColumnsName() {
        Note note = new Note("a ? :b <c> \0");
        Note plain = new Note("plain");
        Row row = new Row(
                7,
                DayOfWeek.MONDAY,
                Instant.parse("2026-01-01T00:00:00.000001Z"),
                List.of("x", "y,z"),
                List.of(1L, 2L),
                note,
                List.of(plain),
                Map.of("k", note),
                null,
                null);

        assertThat(sql.list(
                        Row.class,
                        """
                        SELECT 1 AS spare, ?::text AS note, ?::jsonb AS notes, ?::text AS by_name, ? AS task_id,
                            ? AS day, ? AS at, ? AS names, ?::bigint[] AS ids, ?::text AS absent, ?::bigint AS none
                        """,
                        row.note(),
                        Sql.json(row.notes()),
                        row.byName(),
                        row.taskId(),
                        row.day(),
                        row.at(),
                        row.names(),
                        row.ids(),
                        row.absent(),
                        row.none()))
                .containsExactly(row);
    }

    @Test
    void aLoneColumnIsTheValue() {
        assertThat(sql.first(Note.class, "SELECT ?::text", new Note("n"))).contains(new Note("n"));
        assertThat(sql.first(Note.class, "SELECT NULL::text")).isEmpty();
        assertThat(sql.strings("SELECT unnest((?::text[])[:1])", List.of("a", "b")))
                .containsExactly("a");
        assertThat(sql.number("SELECT sum(1) WHERE false")).isZero();
        assertThat(sql.exists("SELECT WHERE ?", false)).isFalse();
        assertThat(sql.exists("SELECT WHERE ?", true)).isTrue();
    }

    @Test
    void aComponentWithoutAColumnIsAnError() {
        assertThatThrownBy(() -> sql.list(Row.class, "SELECT 1 AS task_id, 'MONDAY' AS dya"))
                .hasMessageContaining("[day,");
    }

    @Test
    void aFailureKeepsItsCauseAndQuotesNoParameter() {
        assertThatThrownBy(() -> sql.update("SELECT ? FROM no_such_table", "a secret"))
                .hasCauseInstanceOf(SQLException.class)
                .hasMessageContaining("no_such_table")
                .hasMessageNotContaining("a secret");
    }

    @Test
    void oneRecordIsFilledFromColumnsInAnyOrder() {
        record Pair(String left, String right) {}

        assertThat(sql.list(Pair.class, "SELECT 'l' AS left, 'r' AS right")).containsExactly(new Pair("l", "r"));
        assertThat(sql.list(Pair.class, "SELECT 'r' AS right, 'l' AS left")).containsExactly(new Pair("l", "r"));
    }
}
