package dev.gfxkiln.server.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.Member;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.Topic;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The outbox with two servers, while Kafka and a server fail. */
class RelayIT {
    private static final int KEYS = 3;
    private static final int EVENTS = 900;

    @Test
    void kafkaBeingDownDelaysEventsAndNothingElse(@TempDir Path folder) throws Exception {
        try (Cluster cluster = Cluster.start(folder)) {
            Service service = cluster.service();
            Member first = cluster.addServer(Map.of());
            Member second = cluster.addServer(Map.of());
            cluster.kafka().awaitReady().kill();
            cluster.addWorker("worker", first.awaitReady().url());
            second.awaitReady();

            String build = service.cli()
                    .run("build", "examples/attention", "--chip", "cpu,gfx1100", "--accept", "inspected", "--json")
                    .exits(0)
                    .json()
                    .get("id")
                    .asText();
            try (Connection database = service.database();
                    Topic topic = new Topic(service, "gfxkiln.events")) {
                // A backlog long enough for the faults to land in the middle of it.
                database.createStatement().execute("""
                    INSERT INTO outbox (type, partition_key, subject, data)
                    SELECT 'test', 'key-' || n %% %d, 'test', n FROM generate_series(1, %d) n ORDER BY n\
                    """.formatted(KEYS, EVENTS));
                cluster.kafka().start();
                topic.read("key-0", records -> !records.isEmpty());
                first.kill();
                cluster.kafka().kill();
                cluster.kafka().start();

                for (int key = 0; key < KEYS; key++) {
                    int remainder = key;
                    List<Integer> expected = IntStream.rangeClosed(1, EVENTS)
                            .filter(n -> n % KEYS == remainder)
                            .boxed()
                            .toList();
                    var records = topic.read(
                            "key-" + key, sofar -> numbers(sofar).contains(expected.get(expected.size() - 1)));
                    assertThat(numbers(records)).isEqualTo(expected);
                }
                var records = topic.read(
                        build, sofar -> sofar.stream().map(Topic::json).anyMatch(EventOrder::endsBuild));
                assertThat(records)
                        .allMatch(
                                record -> Topic.header(record, "content-type").equals("application/cloudevents+json"));
                EventOrder.assertWholeAndInOrder(
                        records.stream().map(Topic::json).toList(), build);
                await().atMost(Duration.ofMinutes(2))
                        .until(() -> !database.createStatement()
                                .executeQuery("SELECT FROM outbox")
                                .next());
            }
        }
    }

    /** In the order in which each first arrived. */
    private static List<Integer> numbers(
            List<org.apache.kafka.clients.consumer.ConsumerRecord<String, String>> records) {
        return records.stream()
                .map(record -> Topic.json(record).get("data").asInt())
                .distinct()
                .toList();
    }
}
