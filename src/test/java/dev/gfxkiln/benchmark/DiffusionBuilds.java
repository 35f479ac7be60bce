package dev.gfxkiln.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.benchmark.Figures.Goal;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Stable Diffusion 2.1's graphs, without their weights. */
final class DiffusionBuilds {
    private static final List<String> MODULES = List.of("unet", "clip", "vae_decode");
    private static final List<String> CHIPS = List.of("gfx1100", "gfx1201", "gfx942");

    private final Rig rig;
    private final Path graphs;
    private final Baselines baselines;

    DiffusionBuilds(Rig rig, Path graphs) {
        this.rig = rig;
        this.graphs = graphs;
        baselines = new Baselines(rig);
    }

    /** In the order bare, gfxkiln, gfxkiln, bare, so that a machine whose speed drifts favours neither. */
    void oneTarget(Figures figures) throws Exception {
        Cli shell = rig.shell("unet");
        Path source = shell.directory().resolve("model.mlir");
        String unet = Files.readString(graphs.resolve("unet.mlir"));
        String chip = CHIPS.get(0);
        Files.writeString(source, unet);
        double bare = baselines.bare(shell, chip);
        double built = 0;
        for (int round = 0; round < 2; round++) {
            Files.writeString(source, unet + "\n// Round " + round + ", which no cache has.\n");
            built += rig.gfxkiln(shell, "build", "model.mlir", "--chip", chip, "--accept", "inspected");
            assertThat(rig.newestTargets()).singleElement().satisfies(target -> {
                assertThat(target.cached()).isFalse();
                assertSameBytes(target, shell);
            });
        }
        bare += baselines.bare(shell, chip);
        figures.seconds("SD 2.1 unet for gfx1100, cold", built / 2, "bare `iree-compile`", bare / 2, Goal.atMost(1.05));
    }

    void askedAgain(Figures figures) throws Exception {
        StringBuilder spec = new StringBuilder("name: sd21\nchips: " + CHIPS + "\nmodules:\n");
        double loop = 0;
        for (String module : MODULES) {
            Files.copy(
                    graphs.resolve(module + ".mlir"), folder(module).directory().resolve("model.mlir"));
            spec.append("  - {name: %s, source: %s/model.mlir}\n".formatted(module, module));
            loop += baselines.loop(folder(module), CHIPS);
        }
        Cli shell = rig.shell("sd21");
        Files.writeString(shell.directory().resolve("gfxkiln.yaml"), spec);
        rig.gfxkiln(shell, "build", "--accept", "inspected");

        Samples again = new Samples();
        while (again.count() < 11) {
            again.add(rig.gfxkiln(shell, "build", "--accept", "inspected"));
        }
        assertThat(rig.newestTargets()).hasSize(MODULES.size() * CHIPS.size()).allSatisfy(target -> {
            assertThat(target.cached()).isTrue();
            assertSameBytes(target, folder(target.module()));
        });
        figures.seconds("SD 2.1 on 3 chips, asked again", again.median(), "the loop", loop, Goal.timesFaster(500));
    }

    private static void assertSameBytes(Target target, Cli byHand) throws IOException {
        assertThat(target.sha256()).isEqualTo(Sha256.of(byHand.directory().resolve(target.chip() + ".vmfb")));
    }

    private Cli folder(String module) throws IOException {
        return rig.shell("sd21/" + module);
    }
}
