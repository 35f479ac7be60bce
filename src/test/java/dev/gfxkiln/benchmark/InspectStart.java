package dev.gfxkiln.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.benchmark.Figures.Goal;
import dev.gfxkiln.server.dashboard.Matmuls;
import dev.gfxkiln.testing.Cli;
import java.nio.file.Files;
import java.util.List;

/** How long the command line takes over next to nothing, beside the least that a Java program can take. */
final class InspectStart {
    private static final String ONE_LINE =
            "class Hello { public static void main(String[] a) { System.out.println(\"Hello\"); } }";

    private final Rig rig;

    InspectStart(Rig rig) {
        this.rig = rig;
    }

    void measure(Figures figures) throws Exception {
        Cli shell = rig.shell("inspect");
        Files.writeString(shell.directory().resolve("Hello.java"), ONE_LINE);
        Rig.time(shell, List.of("javac", "Hello.java"));
        Files.writeString(shell.directory().resolve("model.mlir"), Matmuls.SOURCE);
        new Baselines(rig).bare(shell, "gfx1100");

        Samples hello = new Samples();
        Samples inspect = new Samples();
        while (inspect.count() < 31) {
            hello.add(Rig.time(shell, List.of("java", "-cp", ".", "Hello")));
            inspect.add(rig.gfxkiln(shell, "inspect", "gfx1100.vmfb"));
        }
        assertThat(shell.directory().resolve("output.txt")).content().contains("gfx1100", "VGPRS");
        figures.seconds(
                "`gfxkiln inspect` on a small vmfb",
                inspect.median(),
                "a one-line Java program",
                hello.median(),
                Goal.atMost(10));
    }
}
