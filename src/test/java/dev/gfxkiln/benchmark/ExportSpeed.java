package dev.gfxkiln.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.benchmark.Figures.Goal;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.OciServers;
import dev.gfxkiln.testing.Prerequisites;
import java.util.List;
import java.util.Map;

/** A large bundle through a real registry, in a heap of 128 MiB, beside {@code oras pull} of the same files. */
final class ExportSpeed {
    private final Rig rig;

    ExportSpeed(Rig rig) {
        this.rig = rig;
    }

    void measure(LargeModel model, Figures figures) throws Exception {
        Prerequisites.program("oras");
        try (OciServers servers = new OciServers(rig.shell("registry").directory())) {
            String source = "oci://" + servers.registryHost + "/models";
            String plain = servers.registryHost + "/plain:1";
            Cli exporter = emptyShell(servers)
                    .with(Map.of("GFXKILN_URL", rig.service.url(), "GFXKILN_TOKEN", rig.service.adminToken()));
            rig.gfxkiln(exporter, "export", model.name, source);
            rig.gfxkiln(exporter, "fetch", model.name, "--chip", "cpu", "--runtime", Iree.DEFAULT, "-o", "out");
            Rig.time(
                    exporter.in(exporter.directory().resolve("out")),
                    List.of("oras", "push", "--plain-http", plain, "model.vmfb", "weights.safetensors"));

            Samples pull = new Samples();
            Samples fetch = new Samples();
            while (fetch.count() < 5) {
                Cli shell = emptyShell(servers);
                pull.add(Rig.time(shell, List.of("oras", "pull", "--plain-http", plain)));
                String digest = Sha256.of(shell.directory().resolve("weights.safetensors"));
                shell = emptyShell(servers);
                fetch.add(rig.gfxkiln(
                        shell,
                        "fetch",
                        model.name,
                        "--from",
                        source,
                        "--chip",
                        "cpu",
                        "--runtime",
                        Iree.DEFAULT,
                        "-o",
                        "out"));
                assertThat(Sha256.of(shell.directory().resolve("out/weights.safetensors")))
                        .isEqualTo(digest);
            }
            emptyShell(servers);
            figures.seconds(
                    "Fetching " + model.megabytes + " MB from a registry",
                    fetch.median(),
                    "`oras pull`",
                    pull.median(),
                    Goal.atMost(1.2));
        }
    }

    /** With nothing left for the disk to write from the run before. */
    private Cli emptyShell(OciServers servers) throws Exception {
        Folders.delete(rig.shell("export").directory());
        Cli shell = rig.shell("export");
        Rig.time(shell, List.of("sync"));
        return shell.with(Map.of(
                "DOCKER_CONFIG",
                servers.dockerConfig().toString(),
                "GFXKILN_JAVA_OPTS",
                "-Xmx128m",
                "GFXKILN_HOME",
                shell.directory().resolve("home").toString()));
    }
}
