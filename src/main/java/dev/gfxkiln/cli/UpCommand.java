package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.local.LocalService;
import dev.gfxkiln.local.LocalSettings;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "up",
        description = {
            "Start the local service, and say where it is.",
            "Commands start it themselves when GFXKILN_URL is not set; this is for other clients, such as curl."
        },
        footer = {
            "%nExamples:",
            "  gfxkiln up",
            "  eval \"$(gfxkiln up --env)\"; curl -H \"Authorization: Bearer $GFXKILN_TOKEN\""
                    + " $GFXKILN_URL/api/v1/builds"
        })
final class UpCommand extends Subcommand {
    @Option(names = "--env", description = "Print GFXKILN_URL and an admin's GFXKILN_TOKEN, for a shell or as JSON.")
    boolean environment;

    record Running(String url, String folder, @Nullable String kafka, Map<String, Long> processes) {}

    @Override
    int run(Terminal terminal) throws IOException {
        LocalSettings settings = Services.up(terminal);
        if (environment) {
            Map<String, String> variables =
                    new TreeMap<>(Map.of("GFXKILN_URL", settings.url(), "GFXKILN_TOKEN", settings.adminToken()));
            print(
                    terminal,
                    variables,
                    out -> variables.forEach((name, value) -> out.println("export " + name + "=" + value)));
            return 0;
        }
        LocalService service = Services.localService(terminal);
        Map<String, Long> processes = new TreeMap<>();
        service.processes().forEach((part, pid) -> processes.put(part.word(), pid));
        Running running = new Running(
                settings.url(),
                service.folder().toString(),
                settings.kafka() ? settings.kafkaBootstrap() : null,
                processes);
        print(terminal, running, out -> {
            out.println("The local service is up at " + running.url());
            out.println("Data and logs: " + running.folder());
            out.println("Kafka: " + requireNonNullElse(running.kafka(), "off"));
        });
        terminal.setting("GFXKILN_URL")
                .filter(url -> !url.equals(settings.url()))
                .ifPresent(
                        url -> terminal.err().println("Other commands will use " + url + " while GFXKILN_URL is set."));
        return 0;
    }
}
