package dev.gfxkiln.cli;

import dev.gfxkiln.api.Names;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "pin",
        description = "Keep a version whatever its age. Pin every version that a lock file names.",
        footer = {"%nExamples:", "  gfxkiln pin sd21:2", "  gfxkiln pin sd21:2 --remove"})
final class PinCommand extends Subcommand {
    @Parameters(paramLabel = "NAME[:VERSION]", description = "A tag stands for its version of today. Default: latest.")
    String model = "";

    @Option(names = "--remove", description = "Let retention apply to it again. Needs the role admin.")
    boolean remove;

    @Override
    int run(Terminal terminal) {
        String[] halves = model.split(":", 2);
        String version = halves.length == 2 ? halves[1] : Names.LATEST;
        Services.connect(terminal)
                .call(
                        remove ? "DELETE" : "PUT",
                        "/models/" + Names.require("name", halves[0]) + "/pins/" + Names.require("version", version),
                        null);
        print(
                terminal,
                Map.of("name", halves[0], "version", version, "pinned", !remove),
                out -> out.println((remove ? "Unpinned " : "Pinned ") + model + "."));
        return 0;
    }
}
