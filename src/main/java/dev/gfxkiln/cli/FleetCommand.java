package dev.gfxkiln.cli;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "fleet",
        mixinStandardHelpOptions = true,
        description = "Show the workers and their devices, drain a worker, or quarantine or test a device.",
        subcommands = {
            FleetCommand.Show.class,
            FleetCommand.Drain.class,
            FleetCommand.Quarantine.class,
            FleetCommand.SelfTest.class
        },
        footer = {
            "%nExamples:",
            "  gfxkiln fleet list",
            "  gfxkiln fleet drain node-7 --reason 'new driver'",
            "  gfxkiln fleet quarantine node-7 GPU-5858 --release"
        })
final class FleetCommand {
    @Command(name = "list", description = "List the workers and their devices.")
    static final class Show extends Subcommand {
        @Override
        int run(Terminal terminal) {
            List<WorkerStatus> workers = Services.connect(terminal).getAll("/workers", WorkerStatus.class);
            TextTable table = new TextTable("WORKER", "STATE", "SLOTS", "DEVICE", "CHIP", "KIND", "STANDING");
            for (WorkerStatus worker : workers) {
                String state = !worker.online() ? "offline" : worker.draining() ? "draining" : "online";
                table.row(
                        worker.name(),
                        state,
                        worker.offer().slots(),
                        "",
                        "",
                        "",
                        worker.draining() ? WorkerStatus.drained(worker.drainedBy(), worker.drainReason()) : "");
                worker.devices()
                        .forEach(slot -> table.row(
                                "",
                                "",
                                "",
                                slot.device().id(),
                                slot.device().chip(),
                                slot.device().kind(),
                                standing(slot)));
            }
            print(terminal, Map.of("workers", workers), table::print);
            return 0;
        }

        private static String standing(WorkerStatus.Slot slot) {
            Diagnosis problem = slot.device().problem();
            if (slot.selfTestAsked() != null) {
                return "its self-test is due";
            }
            if (slot.quarantine() != null) {
                return "quarantined: " + slot.quarantine();
            }
            if (problem != null) {
                return "failed its self-test: " + problem.summary();
            }
            return slot.trusted() ? "offered" : "its token is not trusted for this chip";
        }
    }

    @Command(name = "drain", description = "Let a worker finish what it has, and give it nothing more.")
    static final class Drain extends Subcommand {
        @Parameters(paramLabel = "WORKER")
        String worker = "";

        @Option(names = "--resume", description = "Give it tasks again.")
        boolean resume;

        @Option(names = "--reason", description = "What builds that wait for it are told.")
        private @Nullable String reason;

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal)
                    .call(
                            resume ? "DELETE" : "PUT",
                            "/workers/" + ApiClient.encode(worker) + "/drain"
                                    + (reason == null ? "" : "?reason=" + ApiClient.encode(reason)),
                            null);
            print(
                    terminal,
                    Map.of("worker", worker, "draining", !resume),
                    out -> out.println(worker + (resume ? " takes tasks again." : " takes no more tasks.")));
            return 0;
        }
    }

    @Command(name = "quarantine", description = "Give a device no more tasks.")
    static final class Quarantine extends Subcommand {
        @Parameters(index = "0", paramLabel = "WORKER")
        String worker = "";

        @Parameters(index = "1", paramLabel = "DEVICE")
        String device = "";

        @Option(
                names = "--release",
                description = "End its quarantine. One that failed its self-test must also pass `fleet self-test`.")
        boolean release;

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal)
                    .call(
                            release ? "DELETE" : "PUT",
                            "/workers/" + ApiClient.encode(worker) + "/quarantine?device=" + ApiClient.encode(device),
                            null);
            print(
                    terminal,
                    Map.of("worker", worker, "device", device, "quarantined", !release),
                    out -> out.println(device + (release ? " is released." : " is quarantined.")));
            return 0;
        }
    }

    @Command(
            name = "self-test",
            description = "Have a device tested again once it is free. `fleet list` shows the result.")
    static final class SelfTest extends Subcommand {
        @Parameters(index = "0", paramLabel = "WORKER")
        String worker = "";

        @Parameters(index = "1", paramLabel = "DEVICE")
        String device = "";

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal)
                    .call(
                            "PUT",
                            "/workers/" + ApiClient.encode(worker) + "/self-test?device=" + ApiClient.encode(device),
                            null);
            print(
                    terminal,
                    Map.of("worker", worker, "device", device),
                    out -> out.println(device + " is tested once it is free. `gfxkiln fleet list` shows the result."));
            return 0;
        }
    }
}
