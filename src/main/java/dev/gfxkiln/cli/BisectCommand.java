package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.triage.BisectOutcome;
import dev.gfxkiln.api.triage.BisectRequest;
import dev.gfxkiln.api.triage.Bisection;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "bisect",
        description =
                "Find the flags and passes to drop so that a failed compile succeeds, and the toolchains on which it"
                        + " works unchanged. It changes nothing.",
        footer = {
            "%nExamples:",
            "  gfxkiln bisect BUILD_ID",
            "  gfxkiln bisect BUILD_ID --module unet --try 3.9.0,3.14.0 --max-compiles 20",
            "%nIt runs on the service at low priority. Interrupting this command leaves it running; the same command"
                    + " waits for it again."
        })
final class BisectCommand extends Subcommand {
    private static final long POLL_MILLIS = 500;

    @Mixin
    private FailedTarget failed = new FailedTarget();

    @Option(
            names = "--try",
            split = ",",
            paramLabel = "VERSION",
            description = "The other toolchains to try, or none. Default: all.")
    private @Nullable List<String> toolchains;

    @Option(
            names = "--max-compiles",
            paramLabel = "N",
            description = "Default: " + BisectRequest.DEFAULT_COMPILES + ".")
    private @Nullable Integer maxCompiles;

    @Option(names = "--max-seconds", paramLabel = "N", description = "Default: " + BisectRequest.DEFAULT_SECONDS + ".")
    private @Nullable Integer maxSeconds;

    @Option(names = "--force", description = "Search again although an equal bisection has ended.")
    private boolean force;

    @Option(names = "--cancel", description = "Stop the target's bisection.")
    private boolean cancel;

    private long logged;

    @Override
    int run(Terminal terminal) throws InterruptedException {
        String bisect = failed.buildPath() + "/bisect";
        Connection service = Connections.of(terminal, terminal.err()::println);
        Target target = failed.choose(service.api(), terminal, TargetState.FAILED);
        String path = bisect + "/" + target.id();
        if (cancel) {
            return finish(terminal, service.api().post(path + "/cancel", null, Bisection.class));
        }
        terminal.err().println("Bisecting " + FailedTarget.label(target) + ".");
        List<String> others = List.of("none").equals(toolchains) ? List.of() : toolchains;
        Bisection bisection = service.api()
                .post(bisect, new BisectRequest(target.id(), maxCompiles, maxSeconds, others, force), Bisection.class);
        if (bisection.state() == Bisection.State.QUEUED) {
            terminal.err().println(bisection.summary());
        }
        while (!bisection.state().ended()) {
            Thread.sleep(POLL_MILLIS);
            bisection = service.retrying(api -> follow(api, path, terminal.err()), Instant.MAX);
        }
        return finish(terminal, bisection);
    }

    private Bisection follow(ApiClient api, String path, PrintStream progress) {
        Bisection bisection = api.get(path, Bisection.class);
        try (InputStream log = api.open(path + "/log?offset=" + logged, Map.of())) {
            byte[] news = log.readAllBytes();
            progress.writeBytes(news);
            logged += news.length;
        } catch (IOException e) {
            throw Failure.unavailable("The log from " + api.url() + " broke off: " + e.getMessage() + ".", e);
        }
        return bisection;
    }

    private int finish(Terminal terminal, Bisection bisection) {
        ObjectNode value = Json.MAPPER.valueToTree(bisection);
        value.remove("outcome");
        value.putArray("culprits");
        value.putArray("workingToolchains");
        if (bisection.outcome() != null) {
            value.setAll(Json.MAPPER.<ObjectNode>valueToTree(bisection.outcome()));
        }
        print(terminal, value, out -> describe(bisection, out));
        return cancel || bisection.state() == Bisection.State.DONE ? 0 : 1;
    }

    private static void describe(Bisection bisection, PrintStream out) {
        out.println(bisection.summary());
        BisectOutcome outcome = bisection.outcome();
        Bisection.Proposal proposal = bisection.proposal();
        if (outcome == null || proposal == null) {
            return;
        }
        if (!outcome.drops().isEmpty()) {
            TextTable drops = new TextTable("DROP", "WITH IT BACK");
            outcome.drops()
                    .forEach(drop -> drops.row(
                            requireNonNullElse(drop.pass(), drop.flag()),
                            drop.failure() == null
                                    ? "not tried"
                                    : drop.failure().summary()));
            out.println();
            drops.print(out);
        }
        if (!outcome.toolchains().isEmpty()) {
            TextTable toolchains = new TextTable("IREE", "UNCHANGED", "WHY");
            outcome.toolchains().forEach(trial -> toolchains.row(trial.version(), trial.result(), trial.reason()));
            out.println();
            toolchains.print(out);
        }
        out.println("\nProposed, after " + outcome.compiles() + " compiles in " + outcome.seconds()
                + " s (nothing was changed):");
        proposal.steps().forEach(step -> out.println("  " + step));
        if (proposal.profile() != null) {
            out.print("\n" + proposal.profile());
        }
    }
}
