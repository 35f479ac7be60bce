package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.distribution.Mirror;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.client.fetch.RequestedMachine;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "mirror",
        mixinStandardHelpOptions = true,
        description = "Have the service keep a tag in step with a registry.",
        subcommands = {
            MirrorCommand.Add.class,
            MirrorCommand.Show.class,
            MirrorCommand.Retry.class,
            MirrorCommand.Remove.class
        },
        footer = {
            "%nExamples:",
            "  gfxkiln mirror add minilm:prod oci://registry.example.com/team/models",
            "  gfxkiln mirror list",
            "%nThe server logs in with its own Docker configuration."
        })
final class MirrorCommand {
    @Command(
            name = "add",
            description = "Export a tag now, and again whenever it or one of its bundles changes.",
            sortOptions = false)
    static final class Add extends Subcommand {
        @Parameters(index = "0", paramLabel = "NAME:TAG")
        String reference = "";

        @Parameters(index = "1", paramLabel = "oci://REGISTRY/REPOSITORY")
        String destination = "";

        @Option(
                names = "--chip",
                split = ",",
                paramLabel = "CHIP",
                description = "Only the bundles that fit these chips.")
        List<String> chips = new ArrayList<>();

        @Option(names = "--accept", paramLabel = "LEVEL", description = "inspected, loaded (the default) or verified.")
        String accept = "loaded";

        @Option(
                names = "--lifetime",
                paramLabel = "TIME",
                description = "How long clients believe an index; 7d by default. It is renewed after a third of that.")
        String lifetime = "7d";

        @Override
        int run(Terminal terminal) {
            ModelReference model = ModelReference.parse(reference);
            Mirror.Request request = new Mirror.Request(
                    model.name(),
                    requireNonNullElse(model.version(), Names.LATEST),
                    destination,
                    chips.stream().map(RequestedMachine::named).toList(),
                    Connections.level(accept),
                    WaitOptions.duration("--lifetime", lifetime).toSeconds());
            Mirror mirror = Services.connect(terminal).post("/mirrors", request, Mirror.class);
            print(
                    terminal,
                    mirror,
                    out -> out.println("Mirror " + mirror.id() + " keeps " + mirror.name() + ":" + mirror.tag() + " in "
                            + mirror.destination() + ". `gfxkiln mirror list` shows how it does."));
            return 0;
        }
    }

    @Command(name = "list", description = "List the mirrors, with their lag and their failures.")
    static final class Show extends Subcommand {
        @Override
        int run(Terminal terminal) {
            List<Mirror> mirrors = Services.connect(terminal).getList("/mirrors", Mirror.class);
            TextTable table = new TextTable("ID", "TAG", "DESTINATION", "STANDING", "BEHIND SINCE", "PROBLEM");
            mirrors.forEach(mirror -> table.row(
                    mirror.id(),
                    mirror.name() + ":" + mirror.tag(),
                    mirror.destination(),
                    mirror.standing(),
                    mirror.behindSince() == null ? null : mirror.behindSince().truncatedTo(ChronoUnit.SECONDS),
                    mirror.problem()));
            print(terminal, Map.of("mirrors", mirrors), table::print);
            return 0;
        }
    }

    @Command(name = "sync", description = "Export now, without waiting for a change or for the next try.")
    static final class Retry extends Subcommand {
        @Parameters(paramLabel = "ID")
        long id;

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal).call("POST", "/mirrors/" + id + "/sync", null);
            print(terminal, Map.of("id", id), out -> out.println("Mirror " + id + " is due now."));
            return 0;
        }
    }

    @Command(name = "remove", description = "Stop mirroring. What the registry has stays until its index expires.")
    static final class Remove extends Subcommand {
        @Parameters(paramLabel = "ID")
        long id;

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal).call("DELETE", "/mirrors/" + id, null);
            print(terminal, Map.of("id", id), out -> out.println("Mirror " + id + " is removed."));
            return 0;
        }
    }
}
