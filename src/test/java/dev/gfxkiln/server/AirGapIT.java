package dev.gfxkiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.distribution.Mirror;
import dev.gfxkiln.server.dashboard.Visitor;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Cluster;
import dev.gfxkiln.testing.OciServers;
import dev.gfxkiln.testing.Service;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A second service, with a key of its own, that imports and mirrors. Its one AMD GPU is scripted. */
class AirGapIT {
    private static final String CHIP = "gfx1200";

    @TempDir
    Path folder;

    @Test
    void aHeldBundleIsValidatedBehindTheGapAndMirroredFromThere() throws Exception {
        Requests model =
                new Requests(Service.shared().api()).set("accept", "inspected").set("version", "1");
        model.build("cpu", CHIP);
        Cli origin = Service.shared().cli().in(folder);
        JsonNode exported = origin.run("export", model.name, "disk", "--accept", "inspected", "--json")
                .exits(0)
                .json();
        String key = exported.at("/publicKeys/0").asText();

        try (OciServers servers = new OciServers(folder.resolve("servers"));
                Cluster cluster = Cluster.besideShared(Files.createDirectory(folder.resolve("gap")))) {

            String url = cluster.addServer(
                            Map.of("DOCKER_CONFIG", servers.dockerConfig().toString(), "GFXKILN_DB_CONNECTIONS", "6"))
                    .awaitReady()
                    .url();
            Cli gap = cluster.service().cli().in(folder).with("GFXKILN_URL", url);
            ApiClient api = new ApiClient(url, cluster.service().adminToken());
            assertThat(gap.run("import", "disk").exits(4).err())
                    .contains("not signed by a key that this service trusts", key);

            JsonNode imported =
                    gap.run("import", "disk", "--trust", key, "--json").exits(0).json();

            assertThat(imported.findValuesAsText("manifestSha256"))
                    .containsExactlyInAnyOrderElementsOf(exported.findValuesAsText("manifestSha256"));
            assertThat(gap.run("import", "disk", "--trust", key, "--json")
                            .exits(0)
                            .json())
                    .isEqualTo(imported);
            gap.run("fetch", model.name, "--chip", "cpu", "--accept", "verified", "-o", "out")
                    .exits(0);
            gap.run("verify", "out", "--accept", "verified").exits(0);
            assertThat(gap.run("tune", model.name, "--chip", "cpu").exits(2).err())
                    .contains("was imported");

            String repository = "oci://" + servers.registryHost + "/mirror";
            Cli machine = Cli.offline(folder.resolve("machine"))
                    .in(folder)
                    .with("DOCKER_CONFIG", servers.dockerConfig().toString());
            String[] fetch = {
                "fetch",
                model.name,
                "--from",
                repository,
                "--chip",
                CHIP,
                "--runtime",
                "3.14.0",
                "--accept",
                "verified",
                "-o",
                "mirrored"
            };
            servers.stopRegistry();
            gap.run("mirror", "add", model.name + ":latest", repository).exits(0);
            await().atMost(Duration.ofMinutes(1)).until(() -> mirror(api).failures() > 0);
            assertThat(Visitor.signedIn(url, cluster.service().adminToken())
                            .get("/dashboard/mirrors")
                            .body())
                    .contains("failing", "Cannot reach");

            // The registry is down, and nothing else waits for it.
            Build held = api.get(
                    "/builds/"
                            + imported.get("bundles")
                                    .valueStream()
                                    .filter(bundle ->
                                            bundle.get("chip").asText().equals(CHIP))
                                    .findFirst()
                                    .orElseThrow()
                                    .get("build")
                                    .asText(),
                    Build.class);
            try (ScriptedWorker worker = new ScriptedWorker(
                    new ApiClient(url, cluster.service().workerToken()),
                    1L << 30,
                    ScriptedWorker.gpu("0", CHIP, Device.Kind.HARDWARE))) {
                worker.validate(held, "0", Evidence.Verdict.PASSED, 1);
                assertThat(new Requests(api).until(held, TargetState.PUBLISHED).level())
                        .isEqualTo(Level.VERIFIED);
            }
            servers.startRegistry();
            gap.run("mirror", "sync", String.valueOf(mirror(api).id())).exits(0);
            await().atMost(Duration.ofMinutes(1)).until(() -> machine.run(fetch).exit() == 0);

            // The evidence goes back the same way.
            String gapKey = gap.run("export", model.name, "back", "--json")
                    .exits(0)
                    .json()
                    .at("/publicKeys/0")
                    .asText();
            origin.run("import", "back", "--trust", gapKey).exits(0);
            assertThat(model.resolve(CHIP, "accept", "verified").bundle().state())
                    .isEqualTo(TargetState.PUBLISHED);

            origin.execute("cp", "-r", "disk", "old disk").exits(0);
            origin.run("revoke", model.name + ":1", "--chip", CHIP, "--reason", "zeros")
                    .exits(0);
            origin.run("export", model.name, "disk").exits(0);
            assertThat(gap.run("import", "disk", "--trust", key).exits(0).err()).contains("is revoked", "zeros");
            assertThat(gap.run("import", "old disk", "--trust", key).exits(1).err())
                    .contains("a newer one has been imported");
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> machine.run(fetch).err().contains("zeros"));
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> mirror(api).standing().equals("in-step"));
        }
    }

    private static Mirror mirror(ApiClient api) {
        return api.getList("/mirrors", Mirror.class).get(0);
    }
}
