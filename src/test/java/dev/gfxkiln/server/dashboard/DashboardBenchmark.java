package dev.gfxkiln.server.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Build;
import dev.gfxkiln.testing.Service;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Times each page with 10,000 targets and with 1,000,000. It fills the service with made-up rows and asserts no time,
 * so it runs only when it is named.
 */
class DashboardBenchmark {
    /** Ten targets a build and ten builds a model. One build in ten has failed, and one in ten is held. */
    private static final String FILL = """
        CREATE TEMP TABLE made AS
        SELECT n, 'bench-' || n AS id, 'bench-' || lpad((n / 10)::text, 5, '0') AS name, 'v' || n AS version,
            CASE n %% 10 WHEN 0 THEN 'FAILED' WHEN 1 THEN 'HELD' ELSE 'PUBLISHED' END AS state
        FROM generate_series(%d, %d) n;
        CREATE TEMP TABLE slot AS
        SELECT made.*, 1000000000 + n * 10 + place AS key, chip FROM made,
            unnest('{gfx908,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1101,gfx1151,gfx1200,gfx1201}'::text[]) WITH ORDINALITY chips (chip, place);
        INSERT INTO model SELECT DISTINCT name FROM made;
        INSERT INTO build (id, name, version, variant, state, accept, tag_moved, labels, submitted_by, request, created, revision)
        SELECT id, name, version, 'default', replace(state, 'PUBLISHED', 'SUCCEEDED'), 'LOADED', false, '{}', 'admin', '{}', now(), 1 FROM made;
        INSERT INTO bundle (id, name, version, variant, chip, toolchain, recipe_sha256, build_id, state, level, mirrored, replaced, created)
        SELECT key, name, version, 'default', chip, '3.14.0', '', id, state, 'LOADED', true, false, now() FROM slot;
        INSERT INTO target (id, build_id, bundle_id, module, chip, device_queue, toolchain, plan, state, since, cached, forced)
        SELECT key, id, key, 'model', chip, chip, '3.14.0', '{}', state, now(), false, false FROM slot;
        INSERT INTO target_change (target_id, state, at) SELECT key, state, now() FROM slot;
        INSERT INTO failure (signature, target_id, build_id, model, module, chip, toolchain, owner, diagnosis)
        SELECT left(md5((n %% 500)::text), 16), key, id, name, 'model', chip, '3.14.0', 'MODEL', (SELECT diagnosis FROM failure ORDER BY id LIMIT 1)
        FROM slot WHERE state = 'FAILED';
        DROP TABLE made, slot\
        """;

    @Test
    void timesEachPageAtTwoSizes(@TempDir Path folder) throws Exception {
        Service service = Service.shared();
        Build real = Matmuls.build(service.cli().in(folder), "not a model", 1, "--chip", "gfx1100");
        List<String> pages = List.of(
                "",
                "/models?cursor=bench-",
                "/models/bench-00001",
                "/builds",
                "/builds?state=failed",
                "/builds?name=bench-00001",
                "/builds?held=gfx942",
                "/builds/" + real.id(),
                "/failures",
                "/failures?chip=gfx942&since=24h",
                "/failures/cfcd208495d565ef",
                "/workers");
        Visitor visitor = Visitor.signedIn(service.adminToken());
        fill(visitor, 0, 999);
        time(visitor, pages);
        List<Double> small = time(visitor, pages);
        fill(visitor, 1000, 99_999);
        List<Double> large = time(visitor, pages);
        for (int i = 0; i < pages.size(); i++) {
            System.out.printf(
                    "%-45s %6.1f ms %6.1f ms %5.2fx%n",
                    "/dashboard" + pages.get(i), small.get(i), large.get(i), large.get(i) / small.get(i));
        }
    }

    private static void fill(Visitor visitor, int firstBuild, int lastBuild) throws Exception {
        try (Connection database = Service.shared().database();
                Statement statement = database.createStatement()) {
            // The rows are consistent as they are made, and checking their keys would take most of the time.
            statement.execute("SET session_replication_role = replica");
            statement.execute(FILL.formatted(firstBuild, lastBuild));
            statement.execute(
                    "INSERT INTO measurement (measure, labels, value) SELECT 'HELD', ARRAY[device_queue], count(*)"
                            + " FROM target WHERE state = 'HELD' AND id > 1000000000 + " + firstBuild
                            + " * 10 GROUP BY device_queue");
            while (statement
                    .executeQuery("SELECT FROM failure WHERE NOT counted LIMIT 1")
                    .next()) {
                visitor.get("/dashboard/failures");
            }
            statement.execute("VACUUM ANALYZE");
        }
    }

    /** Medians, in milliseconds. The pages take turns, so that a busy moment falls on all alike. */
    private static List<Double> time(Visitor visitor, List<String> pages) throws Exception {
        long[][] nanos = new long[pages.size()][41];
        for (int round = 0; round < nanos[0].length; round++) {
            for (int i = 0; i < pages.size(); i++) {
                long start = System.nanoTime();
                int status = visitor.get("/dashboard" + pages.get(i)).statusCode();
                nanos[i][round] = System.nanoTime() - start;
                assertThat(status).as(pages.get(i)).isEqualTo(200);
            }
        }
        return Stream.of(nanos)
                .map(times -> Arrays.stream(times).sorted().toArray()[times.length / 2] / 1e6)
                .toList();
    }
}
