package dev.gfxkiln.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.storage.Collected;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.validation.Models;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/** Builds of a model that adds a number to its input: small enough to compile in a moment, and never in the cache. */
public final class Requests {
    private static final AtomicLong NEXT = new AtomicLong(System.currentTimeMillis() % 1_000_000 * 10);

    final ApiClient api;
    final String name = "m" + UUID.randomUUID().toString().substring(0, 8);
    private final Map<String, Object> members = new HashMap<>();
    private long addend = NEXT.incrementAndGet();
    private long error;

    Requests(ApiClient api) {
        this.api = api;
        // Trials would take the answers that a scripted worker has for the build itself.
        members.put("noRepair", true);
    }

    Requests set(String member, Object value) {
        members.put(member, value);
        return this;
    }

    Requests otherSource() {
        addend = NEXT.incrementAndGet();
        return this;
    }

    Requests sameSourceAs(Requests other) {
        addend = other.addend;
        return this;
    }

    /** Makes the check's expect wrong by this much. */
    Requests expectOffBy(long amount) {
        error = amount;
        return this;
    }

    String mlir() {
        return """
            func.func @main(%%a: tensor<4xi32>) -> tensor<4xi32> {
              %%c = arith.constant dense<%d> : tensor<4xi32>
              %%r = arith.addi %%a, %%c : tensor<4xi32>
              return %%r : tensor<4xi32>
            }
            """.formatted(addend);
    }

    Check check(int input, long offBy) {
        return Models.check("main", 1, List.of("4xi32=" + input), "4xi32=" + (addend + input + offBy));
    }

    Map<String, Object> module(String moduleName, String source) {
        return module(moduleName, source, List.of(check(1, error)));
    }

    Map<String, Object> module(String moduleName, String source, List<Check> checks) {
        return Map.of(
                "name",
                moduleName,
                "source",
                upload(api, moduleName + ".mlir", source.getBytes(UTF_8)),
                "checks",
                checks);
    }

    Build submit(String... chips) {
        Map<String, Object> request =
                new HashMap<>(Map.of("name", name, "chips", chips, "modules", List.of(module("add", mlir()))));
        request.putAll(members);
        return api.post("/builds", request, Build.class);
    }

    Build build(String... chips) {
        return settled(submit(chips));
    }

    Build settled(Build build) {
        return until(build, now -> now.state() != BuildState.RUNNING);
    }

    Build until(Build build, Predicate<Build> reached) {
        AtomicReference<Build> last = new AtomicReference<>();
        long deadline = System.nanoTime() + Duration.ofMinutes(3).toNanos();
        api.watch("/builds/" + build.id() + "/events", Build.class, now -> {
            last.set(now);
            return !reached.test(now) && System.nanoTime() < deadline;
        });
        assertThat(last.get()).matches(reached);
        return last.get();
    }

    Target until(Build build, TargetState state) {
        return until(build, now -> now.targets().get(0).state() == state)
                .targets()
                .get(0);
    }

    Resolution resolve(String chip, Object... more) {
        Map<Object, Object> request = new HashMap<>(Map.of("name", name, "chip", chip));
        for (int i = 0; i < more.length; i += 2) {
            request.put(more[i], more[i + 1]);
        }
        return api.post("/resolve", request, Resolution.class);
    }

    /** Collects garbage as if this version had last been built long ago. Whether it was removed. */
    boolean collect(String version) throws SQLException {
        String age = "UPDATE model_version SET used = now() - interval '%d days' WHERE name = '%s' AND version = '%s'";
        sql(age.formatted(4000, name, version));
        boolean removed =
                api.post("/gc?days=3000", null, Collected.class).versions().contains(name + ":" + version);
        if (!removed) {
            // Or another test's collection could take it.
            sql(age.formatted(0, name, version));
        }
        return removed;
    }

    public static Blob upload(ApiClient api, String name, byte[] bytes) {
        Blob blob = Iree.blob(name, bytes);
        api.upload(Iree.file(blob), blob);
        return blob;
    }

    static ApiClient token(Role role, String... chips) {
        Service service = Service.shared();
        Token.Request request = new Token.Request("t" + UUID.randomUUID(), role, List.of(chips), null);
        return new ApiClient(
                service.url(),
                service.api().post("/tokens", request, Token.class).secret());
    }

    public static List<String> column(java.sql.Connection connection, String query) throws SQLException {
        try (java.sql.Statement statement = connection.createStatement();
                java.sql.ResultSet rows = statement.executeQuery(query)) {
            List<String> values = new java.util.ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }

    /** Steps the clock for whatever the statement names. */
    static void sql(String statement) throws SQLException {
        try (java.sql.Connection connection = Service.shared().database();
                java.sql.Statement update = connection.createStatement()) {
            assertThat(update.executeUpdate(statement)).as(statement).isPositive();
        }
    }
}
