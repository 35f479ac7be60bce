package dev.gfxkiln.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How an admin moves a protected tag to a version that falls short. */
final class ForceOptions {
    @Option(
            names = "--force",
            description = "Move a protected tag although the version falls short. It needs an admin, and --reason.")
    boolean force;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the tag's history.")
    @Nullable
    String reason;
}
