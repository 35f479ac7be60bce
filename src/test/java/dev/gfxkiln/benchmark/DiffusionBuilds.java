package dev.gfxkiln.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.api.Target;
import dev.gfxkiln.benchmark.Figures.Goal;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Stable Diffusion 2.1's graphs, without their weights: one target, all of them, and all of them again. */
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

    void measure(Figures figures) throws Exception {
        StringBuilder spec = new StringBuilder("name: sd21\nchips: " + CHIPS + "\nmodules:\n");
        for (String module : MODULES) {
            Files.copy(
                    graphs.resolve(module + ".mlir"), folder(module).directory().resolve("model.mlir"));
            spec.append("  - {name: %s, source: %s/model.mlir}\n".formatted(module, module));
        }
        Cli shell = rig.shell("sd21");
        Files.writeString(shell.directory().resolve("gfxkiln.yaml"), spec);

        double bare = baselines.bare(folder("unet"), CHIPS.get(0));
        double one = rig.gfxkiln(shell, "build", "unet/model.mlir", "--chip", CHIPS.get(0), "--accept", "inspected");
        assertThat(rig.newestTargets()).noneMatch(Target::cached);
        figures.seconds("SD 2.1 unet for gfx1100, cold", one, "bare `iree-compile`", bare, Goal.atMost(1.05));

        double loop = bare;
        for (String module : MODULES) {
            loop += baselines.loop(folder(module), module.equals("unet") ? CHIPS.subList(1, CHIPS.size()) : CHIPS);
        }
        double rest = rig.gfxkiln(shell, "build", "--accept", "inspected");
        figures.seconds("The other 8 targets of SD 2.1 on 3 chips, cold", rest, "the loop", loop - bare, Goal.NONE);

        Samples again = new Samples();
        while (again.count() < 11) {
            again.add(rig.gfxkiln(shell, "build", "--accept", "inspected"));
        }
        assertThat(rig.newestTargets()).hasSize(MODULES.size() * CHIPS.size()).allSatisfy(target -> {
            assertThat(target.cached()).isTrue();
            assertThat(target.sha256())
                    .isEqualTo(Sha256.of(folder(target.module()).directory().resolve(target.chip() + ".vmfb")));
        });
        figures.seconds("SD 2.1 on 3 chips, asked again", again.median(), "the loop", loop, Goal.timesFaster(300));
    }

    private Cli folder(String module) throws IOException {
        return rig.shell("sd21/" + module);
    }
}
