package dev.gfxkiln.server.tune;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.client.TimingKit;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.server.dashboard.Visitor;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.TestJobs;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tunings on the real CPU, and through a kit. No GPU is here, so the tests write a GPU's timings themselves. */
class TuneIT {
    private static final Device CARD =
            new Device("0", "hip", "gfx1100", "A stand-in", 0, null, Device.Kind.HARDWARE, null);
    private static final double UNTUNED = 10;

    private final String name = "t" + UUID.randomUUID().toString().substring(0, 8);

    @TempDir
    Path folder;

    @Test
    void aWinnerIsBuiltAsTunedAndItsProfileGivesTheSameBytes() throws Exception {
        build("gfx1100");

        JsonNode tuning =
                throughKit((job, candidate) -> (isKernel(job) && candidate == 1) || job.rounds() == 9 ? 5 : UNTUNED);

        assertThat(tuning.get("summary").asText()).contains("variant tuned", "held until a device validates it");
        assertThat(tuning.get("baselineMs").asDouble() / tuning.get("tunedMs").asDouble())
                .isEqualTo(2);
        assertThat(tuning.at("/kernels/0/name").asText()).contains("matmul");
        JsonNode tuned = cli().run("status", tuning.get("build").asText(), "--json")
                .json()
                .at("/targets/0");
        assertThat(tuned.get("state").asText()).isEqualTo("held");
        assertThat(Files.readString(folder.resolve("won/model-tuning.mlir"))).contains("WMMA");
        assertThat(build("gfx1100", "--profile", "won/profile.yaml", "--variant", "again")
                        .at("/targets/0/sha256"))
                .isEqualTo(tuned.get("sha256"));
        cli().run("fetch", name, "--chip", "gfx1100", "--variant", "tuned", "--accept", "inspected", "-o", "out")
                .exits(0);
        assertThat(Json.MAPPER
                        .readTree(folder.resolve("out/attestations.json").toFile())
                        .findValues("payload"))
                .map(payload -> new String(payload.binaryValue(), StandardCharsets.UTF_8))
                .anyMatch(statement -> statement.contains(CARD.name()));

        Visitor visitor =
                Visitor.signedIn(Service.shared().url(), Service.shared().adminToken());
        String page = "/dashboard/tunings/" + tuning.get("id");
        assertThat(visitor.get("/dashboard/models/" + name).body()).contains(page);
        assertThat(visitor.get(page).body()).contains("<svg", "matmul", "2.00 times as fast");

        JsonNode lucky = throughKit((job, candidate) -> isKernel(job) ? 5 : UNTUNED);

        assertThat(lucky.get("summary").asText()).startsWith("No gain").contains("within the noise");
        assertThat(lucky.get("variant").isNull()).isTrue();
    }

    @Test
    void onlyTheChipsOwnHardwareIsBelieved() throws Exception {
        build("gfx1100");
        JsonNode tuning = tune("--kit", "kit").exits(3).json();

        answer(tuning, CARD.withKind(Device.Kind.EMULATED), (job, candidate) -> 1);
        assertThat(tune("--kit", "kit").exits(2).out()).contains("only real hardware");
        answer(
                tuning,
                new Device("0", "hip", "gfx942", "Another", 0, null, Device.Kind.HARDWARE, null),
                (job, candidate) -> 1);
        assertThat(tune("--kit", "kit").exits(2).out()).contains("another chip");
        assertThat(cli().run("tune", "--run", "kit").err()).contains("gfx1100");

        Files.delete(folder.resolve("kit/timings.json"));
        assertThat(tune("--kit", "kit", "--stop").exits(0).json().get("summary").asText())
                .startsWith("No gain");
    }

    @Test
    void theCpuIsTimedByWorkersAndByAKit() throws Exception {
        build("cpu");

        JsonNode tuning =
                cli().run("tune", name, "--chip", "cpu", "--json").exits(0).json();

        assertThat(tuning.get("baselineMs").asDouble()).isPositive();
        assertThat(tuning.get("history"))
                .map(trial -> trial.get("what").asText())
                .contains("--iree-opt-level=O3");
        cli().run("tune", name, "--chip", "cpu", "--kit", "a kit").exits(3);
        cli().run("tune", "--run", "a kit").exits(0);
        JsonNode carried = cli().run("tune", name, "--chip", "cpu", "--kit", "a kit", "--stop", "--json")
                .exits(0)
                .json();
        assertThat(carried.get("card")).isEqualTo(tuning.get("card"));
        assertThat(cli().run("tune", name, "--chip", "gfx942").exits(3).err()).contains("Build one with --chip gfx942");
    }

    /** Goes back and forth until the tuning ends. {@code millis} is given a job and a candidate's place in it. */
    private JsonNode throughKit(ToDoubleBiFunction<TimeJob, Integer> millis) throws Exception {
        while (true) {
            JsonNode tuning = tune("--kit", "kit", "-o", "won").json();
            assertThat(tuning.path("state").asText()).as(tuning.toString()).isIn("exploring", "proving", "done");
            if (tuning.get("state").asText().equals("done")) {
                Files.delete(folder.resolve("kit/timings.json"));
                return tuning;
            }
            answer(tuning, CARD, millis);
        }
    }

    private void answer(JsonNode tuning, Device device, ToDoubleBiFunction<TimeJob, Integer> millis)
            throws IOException {
        Map<String, TimeJob.Timed> timings = new HashMap<>();
        for (JsonNode json :
                Json.MAPPER.readTree(folder.resolve("kit/jobs.json").toFile()).get("jobs")) {
            TimeJob job = Json.MAPPER.treeToValue(json, TimeJob.class);
            List<TimeJob.Samples> candidates = IntStream.range(
                            0, job.candidates().size())
                    .mapToObj(i -> steady(job, millis.applyAsDouble(job, i)))
                    .toList();
            timings.put(job.key(), new TimeJob.Timed(device, steady(job, UNTUNED), candidates, Map.of(), false));
        }
        Files.writeString(
                folder.resolve("kit/timings.json"),
                Json.write(new TimingKit.Timings(1, tuning.get("id").asLong(), timings)));
    }

    private static TimeJob.Samples steady(TimeJob job, double millis) {
        return new TimeJob.Samples(Collections.nCopies(job.rounds(), millis), null);
    }

    private static boolean isKernel(TimeJob job) {
        return !job.calls().get(0).seeded().isEmpty();
    }

    private JsonNode build(String chip, String... options) throws Exception {
        Files.writeString(folder.resolve("model.mlir"), TestJobs.matmul("128"));
        Files.writeString(folder.resolve("gfxkiln.yaml"), """
            name: %s
            modules:
              - name: model
                source: model.mlir
                checks: [{function: main, inputs: [128x64xf16=1, 64x128xf16=2], expect: [128x128xf32=128]}]
            """.formatted(name));
        return run(List.of("build", "--chip", chip, "--accept", "inspected", "--json"), options)
                .exits(0)
                .json();
    }

    private Cli.Result tune(String... options) throws Exception {
        return run(List.of("tune", name, "--chip", "gfx1100", "--json"), options);
    }

    private Cli.Result run(List<String> command, String... options) throws Exception {
        return cli().run(Stream.concat(command.stream(), Stream.of(options)).toArray(String[]::new));
    }

    private Cli cli() {
        return Service.shared().cli().in(folder);
    }
}
