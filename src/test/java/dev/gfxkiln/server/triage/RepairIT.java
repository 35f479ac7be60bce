package dev.gfxkiln.server.triage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.client.Python;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.server.dashboard.Visitor;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.TestJobs;
import dev.gfxkiln.testing.TinyOnnx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real failures of IREE: repaired, or met with offers and a small reproducer. */
class RepairIT {
    private static final String REDUCTION = "--iree-codegen-llvmgpu-use-reduction-vector-distribution";

    private final String name = "r" + UUID.randomUUID().toString().substring(0, 8);
    private final long factor = System.nanoTime() % 1_000_000 + 2;

    @TempDir
    Path folder;

    @Test
    void aFailedCompileIsRepairedAndTheBundleSaysHow() throws Exception {
        Files.writeString(folder.resolve("model.mlir"), TestJobs.unspreadable(factor));
        JsonNode unrepaired =
                build(1, "model.mlir", "--chip", "gfx1100", "--no-repair").at("/targets/0");
        assertThat(unrepaired.get("repair").isNull()).isTrue();
        assertThat(unrepaired.get("offers")).isEmpty();

        JsonNode build = build(0, "model.mlir", "--chip", "gfx1100");

        JsonNode target = build.at("/targets/0");
        assertThat(target.at("/repair/addedFlags")).map(JsonNode::asText).containsExactly(REDUCTION + "=false");
        assertThat(target.at("/repair/trials").asInt()).isEqualTo(1);
        assertThat(cli().run("status", build.get("id").asText()).exits(0).out())
                .contains("Repaired:", "could not spread");
        assertThat(cli().run("logs", build.get("id").asText()).exits(0).out())
                .containsSubsequence("failed to distribute", REDUCTION);
        cli().run("fetch", name, "--chip", "gfx1100", "--accept", "inspected", "-o", "out")
                .exits(0);
        assertThat(Json.read(Files.readString(folder.resolve("out/manifest.json")), Manifest.class)
                        .modules()
                        .get(0)
                        .repairs())
                .containsOnlyKeys(REDUCTION + "=false");
        JsonNode provenance = Json.MAPPER
                .readTree(folder.resolve("out/attestations.json").toFile())
                .at("/attestations/0/payload");
        assertThat(new String(provenance.binaryValue(), UTF_8)).contains("\"repairs\"", "could not spread");
        assertThat(build(0, "model.mlir", "--chip", "gfx1100").at("/targets/0/sha256"))
                .isEqualTo(target.get("sha256"));
    }

    @Test
    void aFlagOfTheUsersIsOnlyDroppedWhenTheyTakeTheOffer() throws Exception {
        Files.writeString(
                folder.resolve("model.mlir"),
                TestJobs.TURBINE_WEIGHT.replace("64", String.valueOf(factor % 5000 + 64)));

        JsonNode build = build(1, "model.mlir", "--chip", "gfx1030", "--flag=--iree-opt-const-eval=true");

        JsonNode offers = build.at("/targets/0/offers");
        assertThat(offers)
                .map(offer -> offer.get("change").asText())
                .containsExactly("Leave out --iree-opt-const-eval=true.", "Build it for vulkan:gfx1030.");
        assertThat(offers.at("/1/consequence").asText()).contains("Vulkan", "IREE 3.14.0", "no device has run it");
        assertThat(cli().run("list", "builds", "--name", name, "--json")
                        .exits(0)
                        .out())
                .doesNotContain(offers.at("/0/trialBuild").asText());
        cli().run(
                        "fetch",
                        name + ":" + build.get("version").asText(),
                        "--chip",
                        "vulkan:gfx1030",
                        "--accept",
                        "inspected",
                        "-o",
                        "out")
                .exits(3);
        Cli.Result miss = cli().run(
                        "fetch",
                        name + ":" + build.get("version").asText(),
                        "--chip",
                        "gfx1030",
                        "--runtime",
                        "3.14.0",
                        "-o",
                        "out");
        assertThat(miss.exits(3).err()).contains("--toolchain 3.1.0").doesNotContain("--toolchain 3.14.0");

        assertThat(Visitor.signedIn(Service.shared().url(), Service.shared().adminToken())
                        .get("/dashboard/builds/" + build.get("id").asText())
                        .body())
                .contains("Build it for vulkan:gfx1030.", "/offers/" + offers.at("/1/id"));

        String[] command = (offers.at("/0/command").asText() + " --json")
                .substring("gfxkiln ".length())
                .split(" ");
        JsonNode applied = cli().run(command).exits(0).json();

        assertThat(applied.get("version")).isEqualTo(build.get("version"));
        assertThat(applied.at("/targets/0/repair/addedFlags/0").asText()).isEqualTo("--iree-opt-const-eval=false");
        assertThat(cli().run(command).exits(0).json().get("id")).isEqualTo(applied.get("id"));
        cli().run("fetch", name, "--chip", "gfx1030", "--runtime", "3.1.0", "--accept", "inspected", "-o", "out")
                .exits(0);
    }

    @Test
    void wrongNumbersAreRepairedBeforeAnyoneCanFetchThem() throws Exception {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.f64Step(name));

        JsonNode target = build(0, "model.onnx", "--chip", "cpu").at("/targets/0");

        assertThat(target.get("level").asText()).isEqualTo("verified");
        assertThat(target.at("/repair/addedFlags/0").asText()).isEqualTo("--iree-input-demote-f64-to-f32=false");
        JsonNode again = build(0, "model.onnx", "--chip", "cpu").at("/targets/0");
        assertThat(again.get("sha256")).isEqualTo(target.get("sha256"));
        assertThat(build(1, "model.onnx", "--chip", "cpu", "--no-repair")
                        .at("/targets/0/state")
                        .asText())
                .isEqualTo("rejected");
        cli().run("fetch", name, "--chip", "cpu", "--accept", "verified", "-o", "out")
                .exits(0);
    }

    @Test
    void wrongNumbersThatStayAreTracedToTheirNodeAndReproduced() throws Exception {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.powerAmongOthers(name));
        String id =
                build(1, "model.onnx", "--chip", "cpu", "--no-repair").get("id").asText();

        Cli.Result report = cli().run("reproducer", id, "-o", "r.zip").exits(0);

        assertThat(report.out()).contains("gives wrong numbers", "Pow 'raised', number 3 of 5");
        cli().execute("python3", "-m", "zipfile", "-e", "r.zip", "un packed").exits(0);
        Path script =
                Folders.matching(folder, "un packed/*/reproduce.sh").findFirst().orElseThrow();
        assertThat(script.resolveSibling("model.mlir"))
                .content()
                .contains("onnx.Pow")
                .doesNotContain("onnx.Neg");
        Cli.Result run = cli().with(
                        "IREE_COMPILE", Iree.toolchain(Iree.DEFAULT).compiler().toString())
                .with(
                        "IREE_RUN_MODULE",
                        Iree.toolchain(Iree.DEFAULT).runModule().toString())
                .execute("sh", script.toString());
        assertThat(run.exits(1).out()).contains("does not match the expected");
    }

    @Test
    void theHostsLevelIsBuiltVerifiedAndPreferred() throws Exception {
        Files.write(folder.resolve("model.onnx"), TinyOnnx.model(17, 0.5f, 1));
        build(0, "model.onnx", "--chip", "cpu,cpu:host");

        for (Map.Entry<String, Chip> wanted :
                Map.of("cpu:host", HostCpu.chip(), "cpu", HostCpu.parse("cpu")).entrySet()) {
            assertThat(cli().run(
                                    "fetch",
                                    name,
                                    "--chip",
                                    wanted.getKey(),
                                    "--accept",
                                    "verified",
                                    "-o",
                                    "out",
                                    "--json")
                            .exits(0)
                            .json()
                            .get("chip")
                            .asText())
                    .isEqualTo(wanted.getValue().id());
        }
        assertThat(Python.run(
                                cli(),
                                "import gfxkiln, sys; b = gfxkiln.fetch(sys.argv[1], chip='cpu:host'); b.load(); print(b.chip)",
                                name)
                        .exits(0)
                        .out())
                .isEqualToIgnoringNewLines(HostCpu.chip().id());
    }

    private Cli cli() {
        return Service.shared().cli().in(folder);
    }

    private JsonNode build(int exit, String... arguments) {
        return cli().run(Stream.concat(
                                Stream.of("build", "--name", name, "--accept", "inspected", "--json"),
                                Stream.of(arguments))
                        .toArray(String[]::new))
                .exits(exit)
                .json();
    }
}
