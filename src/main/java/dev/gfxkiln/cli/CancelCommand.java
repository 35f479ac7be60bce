package dev.gfxkiln.cli;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Build;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.client.report.Outcome;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "cancel",
        description = "Stop a build's unfinished targets. A compile that another build shares goes on for that one.",
        footer = {"%nExample:", "  gfxkiln cancel BUILD_ID"})
final class CancelCommand extends Subcommand {
    @Parameters(paramLabel = "BUILD_ID")
    private String id = "";

    @Override
    int run(Terminal terminal) {
        String path = Connections.buildPath(id) + "/cancel";
        ApiClient api = Services.connect(terminal);
        Build build = api.post(path, null, Build.class);
        long cancelled = build.targets().stream()
                .filter(target -> target.state() == TargetState.CANCELLED)
                .count();
        print(
                terminal,
                BuildSummary.json(build, api.url()),
                out -> out.println("Build " + build.id() + " of " + Outcome.title(build) + ": " + cancelled + " of "
                        + build.targets().size() + " targets are cancelled."));
        return 0;
    }
}
