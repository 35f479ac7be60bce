package dev.gfxkiln.cli;

import dev.gfxkiln.client.Connection;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "status",
        description = "Show where a build stands. The exit code is that of build.",
        footer = {"%nExamples:", "  gfxkiln status", "  gfxkiln status BUILD_ID --wait --junit report.xml"})
final class StatusCommand extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "BUILD_ID", description = "The newest build when left out.")
    private @Nullable String id;

    @Option(names = "--wait", description = "Follow it while it runs.")
    private boolean follow;

    @Mixin
    private WaitOptions waiting = new WaitOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Duration limit = waiting.check();
        BuildProgress progress = new BuildProgress(terminal);
        Connection service = Connections.of(terminal, progress::note);
        return waiting.finish(
                this,
                terminal,
                service,
                progress,
                Connections.build(service.api(), id),
                follow ? limit : Duration.ZERO);
    }
}
