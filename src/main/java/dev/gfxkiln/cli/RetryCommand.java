package dev.gfxkiln.cli;

import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.client.Connection;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "retry",
        description = "Run a build's failed and cancelled targets again, and wait as build does.",
        footer = {
            "%nExamples:",
            "  gfxkiln retry BUILD_ID",
            "  gfxkiln retry BUILD_ID --force --timeout 30m",
            "  gfxkiln retry BUILD_ID --offer 12"
        })
final class RetryCommand extends Subcommand {
    @Parameters(paramLabel = "BUILD_ID")
    private String id = "";

    @Option(names = "--force", description = "Also run again what is known to fail the same way.")
    private boolean force;

    @Option(
            names = "--offer",
            paramLabel = "ID",
            description = "Apply this offer of the build instead, as a new build.")
    private @Nullable Long offer;

    @Mixin
    private WaitOptions waiting = new WaitOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Duration limit = waiting.check();
        String path = Connections.buildPath(id) + (offer == null ? "/retry?force=" + force : "/offers/" + offer);
        BuildProgress progress = new BuildProgress(terminal);
        Connection service = Connections.of(terminal, progress::note);
        Build build = service.api().post(path, null, Build.class);
        build.standingRejection().ifPresent(progress::note);
        return waiting.finish(this, terminal, service, progress, build, limit);
    }
}
