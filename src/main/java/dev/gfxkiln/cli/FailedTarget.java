package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that pick one failed target of a build. */
final class FailedTarget {
    @Parameters(paramLabel = "BUILD_ID")
    private String buildId = "";

    @Option(
            names = "--chip",
            paramLabel = "CHIP",
            description = "The failed target of this chip. Default: the first that failed.")
    private @Nullable String chip;

    @Option(names = "--module", paramLabel = "NAME", description = "The failed target of this module.")
    private @Nullable String module;

    @Option(names = "--toolchain", paramLabel = "VERSION", description = "The failed target of this toolchain.")
    private @Nullable String toolchain;

    /** Checks the id before any service is started for it. */
    String buildPath() {
        return Connections.buildPath(buildId);
    }

    /** @param states those that the command has a use for */
    Target choose(ApiClient api, Terminal terminal, TargetState... states) {
        Build build = api.get(buildPath(), Build.class);
        List<Target> failed = build.targets().stream()
                .filter(target -> List.of(states).contains(target.state()))
                .toList();
        if (failed.isEmpty()) {
            throw Failure.badInput("Build " + build.id() + " has no failed compile. `gfxkiln status " + build.id()
                    + "` shows where it stands.");
        }
        List<Target> chosen = failed.stream()
                .filter(target -> fits(chip == null ? null : HostCpu.spelledOut(chip), target.chip())
                        && fits(module, target.module())
                        && fits(toolchain, target.toolchain()))
                .toList();
        if (chosen.isEmpty()) {
            throw Failure.badInput("--chip, --module and --toolchain match no failed target of build " + build.id()
                    + ". It has " + failed.stream().map(FailedTarget::label).collect(joining("; ")) + ".");
        }
        if (chosen.size() > 1) {
            terminal.err()
                    .println(chosen.size() + " targets failed. Taking " + label(chosen.get(0))
                            + "; --chip, --module and --toolchain pick another.");
        }
        return chosen.get(0);
    }

    static String label(Target target) {
        return target.module() + " on " + target.chip() + " with IREE " + target.toolchain();
    }

    private static boolean fits(@Nullable String wanted, String actual) {
        return wanted == null || wanted.strip().equalsIgnoreCase(actual);
    }
}
