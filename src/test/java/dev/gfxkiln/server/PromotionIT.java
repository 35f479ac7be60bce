package dev.gfxkiln.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Lease;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.server.dashboard.Visitor;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Service;
import dev.gfxkiln.testing.TestJobs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Upgrades, comparisons and protected tags. Real hardware of an AMD chip is scripted, and with it its timings. */
class PromotionIT {
    private static final String CHIP = "gfx1201";

    private final ApiClient api = Service.shared().api();
    private final Requests model = new Requests(api).set("accept", "inspected");

    @TempDir
    Path folder;

    @Test
    void anUpgradeServesNothingReportsARealRegressionWithItsRepairAndPublishesWhatPassed() throws Exception {
        // IREE 3.9.0 compiles this for gfx1100, and 3.14.0 only with a flag.
        Files.writeString(folder.resolve("model.mlir"), TestJobs.unspreadable(System.nanoTime() % 1_000_000 + 2));
        String regressed = model.name + "-r";
        cli().run(
                        "build",
                        "model.mlir",
                        "--name",
                        regressed,
                        "--chip",
                        "gfx1100",
                        "--toolchain",
                        "3.9.0",
                        "--accept",
                        "inspected")
                .exits(0);
        model.set("toolchains", List.of("3.9.0")).set("version", "1").build("cpu");
        model.set("toolchains", List.of("3.1.0")).build("gfx1030");

        JsonNode report = cli().run(
                        "upgrade",
                        "--toolchain",
                        "3.14.0",
                        "--name",
                        model.name + "*",
                        "--junit",
                        "r.xml",
                        "--markdown",
                        "r.md",
                        "--json")
                .exits(1)
                .json();

        assertThat(report.get("targets"))
                .map(target -> target.get("chip").asText() + " "
                        + target.get("change").asText().replaceFirst("faster|slower", "unchanged"))
                .containsExactly("gfx1100 newly-failing", "gfx1030 chip-dropped", "cpu:x86_64 unchanged");
        assertThat(report.at("/targets/0/repair/addedFlags/0").asText()).endsWith("=false");
        assertThat(report.at("/failures/0/repairs/0")).isEqualTo(report.at("/targets/0/repair/addedFlags/0"));
        assertThat(report.at("/targets/0/after/spills").isInt()).isTrue();
        assertThat(report.at("/targets/2/after/dispatches").asInt()).isEqualTo(1);
        assertThat(report.at("/targets/2/speed/oldMs").asDouble()).isPositive();
        assertThat(folder.resolve("r.xml")).content().contains("tests=\"3\"", "<failure type=\"newly-failing\"");
        assertThat(folder.resolve("r.md")).content().contains("| chip-dropped |", "Repair: --iree");
        String id = report.get("id").asText();
        assertThat(Visitor.signedIn(api.url(), Service.shared().adminToken())
                        .get("/dashboard/upgrades/" + id)
                        .body())
                .contains("Repaired by", "chip-dropped", "Publish what passed");
        assertThat(model.resolve("cpu").bundle().toolchain()).isEqualTo("3.9.0");

        assertThat(cli().run("upgrade", "--publish", id, "--accept-slower")
                        .exits(0)
                        .out())
                .contains("published at verified", "left out: add is chip-dropped");

        assertThat(model.resolve("cpu", "accept", "verified").bundle())
                .extracting(Bundle::version, Bundle::toolchain)
                .containsExactly("1", "3.14.0");
        assertThat(cli().run("upgrade", "--toolchain", "3.14.0", "--name", model.name + "*", "--chip", "cpu,gfx1100")
                        .exits(0)
                        .out())
                .contains("2 unchanged");
        assertThat(cli().run("compare", regressed + "@3.9.0", regressed + "@3.14.0")
                        .exits(1)
                        .out())
                .contains("newly-failing", "Flags that differ", "added --iree-codegen");
    }

    @Test
    void aProfileIsTriedAndCanBeStoppedResumedAndPublishedAsAVariant() throws Exception {
        Files.writeString(folder.resolve("o3.yaml"), "formatVersion: 1\nflags: [--iree-opt-level=O3]\n");
        Build first = model.build("gfx942");
        String id;
        // A device that takes nothing keeps the trial running.
        try (ScriptedWorker worker = ScriptedWorker.with(ScriptedWorker.gpu("0", "gfx942", Device.Kind.HARDWARE))) {
            String[] start = {
                "upgrade",
                "--profile",
                "o3.yaml",
                "--name",
                model.name + ":" + first.version(),
                "--timeout",
                "1s",
                "--json"
            };
            id = cli().run(start).exits(3).json().get("id").asText();
            assertThat(cli().run(start).exits(3).json().get("id").asText())
                    .as("joined by %s", worker.name)
                    .isEqualTo(id);
            assertThat(cli().run("upgrade", "--publish", id).exits(2).err()).contains("still running");
            assertThat(cli().run("upgrade", "--stop", id).exits(0).out()).contains("It is stopped, with 0 of 1");
        }

        JsonNode target =
                cli().run("upgrade", "--resume", id, "--json").exits(0).json().at("/targets/0");

        assertThat(target.get("addedFlags")).map(JsonNode::asText).containsExactly("--iree-opt-level=O3");
        assertThat(cli().run("upgrade", "--publish", id).exits(1).out()).contains("another --variant");
        cli().run("upgrade", "--publish", id, "--variant", "o3").exits(0);
        assertThat(model.resolve("gfx942", "variant", "o3", "accept", "inspected")
                        .bundle()
                        .version())
                .isEqualTo(first.version());
        assertThat(cli().run("upgrade", "--toolchain", "3.14.0", "--name", model.name + "x")
                        .exits(2)
                        .err())
                .contains("Did you mean");
    }

    @Test
    void aProtectedTagTakesOnlyWhatMeetsItsRulesUnlessForcedAndRollsBack() throws Exception {
        String prod = model.name + ":prod";
        Cli builder = cli().with(
                        "GFXKILN_TOKEN",
                        api.post(
                                        "/tokens",
                                        new Token.Request("t" + UUID.randomUUID(), Role.BUILD, List.of(), null),
                                        Token.class)
                                .secret());
        model.set("version", "1").set("tag", "prod").build("cpu");
        builder.run("protect", prod, "--level", "verified").exits(4);
        cli().run("protect", prod, "--level", "verified", "--chip", "cpu,gfx950")
                .exits(0);

        Build second = model.otherSource().set("version", "2").build("cpu", "gfx950");

        assertThat(second.tagOutcome().gaps())
                .containsExactly("gfx950: its bundle for IREE 3.14.0 is inspected, not verified.");
        cli().run("status", second.id(), "--wait").exits(1);
        assertThat(builder.run("tag", model.name + ":2", "prod", "--json")
                        .exits(2)
                        .json()
                        .get("gaps"))
                .hasSize(1);
        builder.run("tag", model.name + ":2", "prod", "--force", "--reason", "mine")
                .exits(4);
        assertThat(cli().run("tag", model.name + ":2", "prod", "--force")
                        .exits(2)
                        .err())
                .contains("--reason");
        assertThat(model.resolve("cpu", "version", "prod").bundle().version()).isEqualTo("1");
        cli().run("tag", model.name + ":2", "prod", "--force", "--reason", "no card until May")
                .exits(0);
        assertThat(builder.run("rollback", prod).exits(2).err()).contains("gfx950: it has no bundle");

        cli().run("protect", prod, "--level", "verified", "--chip", "cpu").exits(0);
        model.otherSource().set("version", "3").build("cpu");
        assertThat(model.collect("2")).isFalse();
        assertThat(builder.run("rollback", prod).exits(0).out()).contains("is now 2");
        assertThat(builder.run("rollback", prod).exits(0).out()).contains("is now 1");
        assertThat(builder.run("rollback", prod).exits(2).err()).contains("no earlier version");
        assertThat(builder.run("tag", prod, "--history").exits(0).out())
                .containsSubsequence(
                        "rolled back",
                        "rolled back",
                        "moved by build",
                        "forced past: gfx950",
                        "no card until May",
                        "moved by build");
    }

    @Test
    void aSlowdownCountsOnlyWhenTwoTimingsInTurnsShowIt() throws Exception {
        String prod = model.name + ":prod";
        try (ScriptedWorker worker = ScriptedWorker.with(ScriptedWorker.gpu("0", CHIP, Device.Kind.HARDWARE))) {
            for (String version : List.of("1", "2")) {
                Build build = model.otherSource().set("version", version).submit(CHIP);
                worker.validate(build, "0", Evidence.Verdict.PASSED, 1);
                model.settled(build);
            }
            cli().run("tag", model.name + ":1", "prod").exits(0);
            cli().run("protect", prod, "--max-slowdown", "10%").exits(0);

            assertThat(timed(worker, List.of(1.5, 1.5), "tag", model.name + ":2", "prod")
                            .exits(2)
                            .err())
                    .contains("50.0% slower, and the limit is 10.0%");
            assertThat(timed(worker, List.of(1.5, 1.0), "compare", prod, model.name + ":2")
                            .exits(0)
                            .out())
                    .contains("1 unchanged");
            assertThat(timed(worker, List.of(1.05, 1.05), "compare", prod, model.name + ":2")
                            .exits(1)
                            .out())
                    .contains("1 slower");
            cli().run("tag", model.name + ":2", "prod").exits(0);
        }
        assertThat(cli().run("compare", model.name + ":1", prod).exits(0).out())
                .contains("1 inconclusive", "a worker with a " + CHIP);
    }

    /** Runs a command while the worker answers its timings, in which the old side takes 1 ms. */
    private Cli.Result timed(ScriptedWorker worker, List<Double> newMillis, String... command) {
        CompletableFuture<Cli.Result> result = CompletableFuture.supplyAsync(() -> cli().run(command));
        for (double millis : newMillis) {
            Lease lease = worker.claim("0");
            while (!(lease.job() instanceof TimeJob)) {
                worker.report(lease, null, null);
                lease = worker.claim("0");
            }
            worker.report(
                    lease,
                    new TimeJob.Timed(
                            ScriptedWorker.gpu("0", CHIP, Device.Kind.HARDWARE),
                            new TimeJob.Samples(Collections.nCopies(9, 1.0), null),
                            List.of(new TimeJob.Samples(Collections.nCopies(9, millis), null)),
                            Map.of(),
                            false),
                    null);
        }
        return result.join();
    }

    private Cli cli() {
        return Service.shared().cli().in(folder);
    }
}
