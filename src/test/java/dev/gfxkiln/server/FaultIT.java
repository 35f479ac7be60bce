package dev.gfxkiln.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.event.EventOrder;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Member;
import dev.gfxkiln.testing.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two servers and three workers on PostgreSQL, MinIO and Kafka, under seeded faults while real compiles run. The long run:
 * {@code -Dfaults.targets=1000 -Dfaults.count=100 -Dfaults.seed=N}.
 */
class FaultIT {
    private static final List<String> CHIPS = List.of("cpu", "gfx1100", "gfx942", "gfx1201");
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private enum Fault {
        KILL_WORKER,
        FREEZE_WORKER,
        KILL_SERVER,
        RESTART_POSTGRES,
        RESTART_STORE,
        RESTART_KAFKA
    }

    private final int builds = Integer.getInteger("faults.targets", 24) / CHIPS.size();
    private final int faults = Integer.getInteger("faults.count", Fault.values().length);
    private final Random random = new Random(Long.getLong("faults.seed", 1));
    private final Map<String, Requests> accepted = new LinkedHashMap<>();
    private final List<Member> servers = new ArrayList<>();
    private final List<Member> workers = new ArrayList<>();
    private final List<Double> takeovers = new ArrayList<>();
    private Cluster cluster;

    @Test
    void nothingIsLostOrPublishedTwice(@TempDir Path folder) throws Exception {
        try (Cluster started = Cluster.start(folder)) {
            cluster = started;
            servers.add(cluster.addServer(Map.of()));
            // One streams its downloads, and the other sends its clients to the store.
            servers.add(cluster.addServer(Map.of(
                    "GFXKILN_S3_PUBLIC_ENDPOINT", cluster.service().backends().get("GFXKILN_S3_ENDPOINT"))));
            for (int i = 0; i < 3; i++) {
                workers.add(cluster.addWorker("worker-" + i, servers.get(i % 2).url(), "--slots", "1"));
            }
            for (Member member :
                    Stream.concat(servers.stream(), workers.stream()).toList()) {
                member.awaitReady();
            }
            List<Fault> round = new ArrayList<>();
            for (int done = 0; done < faults; done++) {
                if (round.isEmpty()) {
                    round.addAll(List.of(Fault.values()));
                    Collections.shuffle(round, random);
                }
                do {
                    submit();
                } while (accepted.size() < (long) builds * (done + 1) / faults);
                cause(round.remove(0));
            }

            assertEveryBuildSucceeded();
            cluster.service().cli().run("fsck").exits(0);
            assertEveryEventArrived();
            // A target has one finished compile, however often it was tried.
            assertThat(query("SELECT task_id FROM attempt WHERE outcome IN ('done', 'passed') GROUP BY task_id"
                            + " HAVING count(*) > 1"))
                    .isEmpty();
            assertThat(query("SELECT id FROM attempt WHERE outcome = 'lost'")).isNotEmpty();
            System.out.printf(
                    "%d targets, %d faults, %d leases lost. Seconds from a worker's death until its task could be"
                            + " taken again: %s%n",
                    accepted.size() * CHIPS.size(),
                    faults,
                    query("SELECT id FROM attempt WHERE outcome = 'lost'").size(),
                    takeovers);
        }
    }

    private void submit() {
        Requests model = new Requests(api(servers.get(random.nextInt(servers.size()))))
                .set("accept", "inspected")
                .set("requestId", UUID.randomUUID());
        accepted.put(patiently(() -> model.submit(CHIPS.toArray(String[]::new))).id(), model);
    }

    private void cause(Fault fault) throws Exception {
        switch (fault) {
            case KILL_WORKER -> interruptALease(true);
            case FREEZE_WORKER -> interruptALease(false);
            case KILL_SERVER -> restart(servers.get(random.nextInt(servers.size())));
            case RESTART_POSTGRES -> restart(cluster.postgres());
            case RESTART_STORE -> restart(cluster.store());
            case RESTART_KAFKA -> restart(cluster.kafka());
        }
    }

    private void restart(Member member) throws Exception {
        Thread.sleep(random.nextInt(1500));
        member.kill();
        member.start().awaitReady();
    }

    /** Stops a worker while it holds a lease, and brings it back once the service has taken the task from it. */
    private void interruptALease(boolean kill) throws Exception {
        while (true) {
            if (query("SELECT id FROM task WHERE state = 'QUEUED' AND phase = 'compile'")
                    .isEmpty()) {
                submit();
            }
            Member worker = workers.get(random.nextInt(workers.size()));
            String held = "SELECT lease FROM task WHERE state = 'RUNNING' AND worker = '" + worker.name() + "'";
            if (!query(held).isEmpty()) {
                worker.freeze();
                long stopped = System.nanoTime();
                List<String> leases = query(held);
                if (kill) {
                    worker.kill();
                }
                String open = "SELECT id FROM attempt WHERE ended IS NULL AND id IN (0"
                        + leases.stream().map(id -> "," + id).collect(joining()) + ")";
                await().atMost(PATIENCE)
                        .pollInterval(Duration.ofMillis(500))
                        .until(() -> query(open).isEmpty());
                takeovers.add(Math.round((System.nanoTime() - stopped) / 1e8) / 10.0);
                if (kill) {
                    worker.start();
                } else {
                    worker.thaw();
                }
                if (!query(open.replace("ended IS NULL", "outcome = 'lost'")).isEmpty()) {
                    return;
                }
            }
            Thread.sleep(200);
        }
    }

    private void assertEveryBuildSucceeded() {
        await().atMost(PATIENCE.plusSeconds(builds * 4L))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> query(
                                "SELECT id FROM build WHERE state = 'RUNNING' UNION SELECT build_id FROM target WHERE"
                                        + " chip = 'cpu' AND state = 'HELD'")
                        .isEmpty());
        assertThat(query("SELECT id FROM build")).containsExactlyInAnyOrderElementsOf(accepted.keySet());
        accepted.forEach((id, model) -> {
            Build build = patiently(() -> model.api.get("/builds/" + id, Build.class));
            assertThat(build.state()).as("%s", build).isEqualTo(BuildState.SUCCEEDED);
            assertThat(model.api.getAll("/bundles?name=" + model.name, Bundle.class))
                    .hasSameSizeAs(CHIPS);
            for (Target target : build.targets()) {
                Bundle bundle = model.resolve(
                                target.chip(), "accept", target.chip().equals("cpu") ? "verified" : "inspected")
                        .bundle();
                Manifest manifest = patiently(() -> {
                    try (InputStream in = model.api.download(bundle.manifestSha256(), 0)) {
                        return Json.MAPPER.readValue(in, Manifest.class);
                    }
                });
                assertThat(manifest.contents()).extracting(Blob::sha256).containsExactly(target.sha256());
            }
        });
    }

    private void assertEveryEventArrived() throws IOException {
        await().atMost(PATIENCE)
                .until(() -> query("SELECT id FROM outbox LIMIT 1").isEmpty());
        int changes = query("SELECT id FROM target_change").size();
        try (Topic topic = new Topic(cluster.service(), "gfxkiln.events")) {
            List<JsonNode> events = topic
                    .readUntil(records -> {
                        List<JsonNode> sofar = records.stream().map(Topic::json).toList();
                        return distinct(
                                                sofar,
                                                event -> event.get("subject")
                                                        .asText()
                                                        .startsWith("targets/"),
                                                "/id")
                                        == changes
                                && distinct(sofar, EventOrder::endsBuild, "/subject") == accepted.size();
                    })
                    .stream()
                    .map(Topic::json)
                    .toList();
            accepted.keySet().forEach(id -> EventOrder.assertWholeAndInOrder(events, id));
            Predicate<JsonNode> published =
                    event -> event.at("/data/bundle/state").asText().equals("published");
            assertThat(distinct(events, published, "/id")).isEqualTo(accepted.size());
        }
    }

    private static long distinct(List<JsonNode> events, Predicate<JsonNode> wanted, String member) {
        return events.stream()
                .filter(wanted)
                .map(event -> event.at(member).asText())
                .distinct()
                .count();
    }

    private ApiClient api(Member server) {
        return new ApiClient(server.url(), cluster.service().adminToken());
    }

    private static <T> T patiently(Callable<T> call) {
        return await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .ignoreExceptionsMatching(e -> e instanceof SQLException
                        || (e instanceof Failure failure && failure.kind() == Failure.Kind.UNAVAILABLE))
                .until(call, Objects::nonNull);
    }

    private List<String> query(String sql) {
        return patiently(() -> {
            try (Connection connection = cluster.service().database()) {
                return Requests.column(connection, sql);
            }
        });
    }
}
