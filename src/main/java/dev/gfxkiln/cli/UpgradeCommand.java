package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Publication;
import dev.gfxkiln.api.compare.UpgradeRequest;
import dev.gfxkiln.client.BuildWatch;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "upgrade",
        description =
                "Try every tagged model with another IREE release or profile, and report what changes. It serves nothing until --publish.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln upgrade --toolchain 3.14.0 --markdown report.md",
            "  gfxkiln upgrade --profile faster.yaml --name 'whisper-*' --chip gfx1100",
            "  gfxkiln upgrade --publish 7",
            "%nInterrupting this command leaves the upgrade running; the same command follows it again.",
            "Exit: 0 no regression; 1 a regression, or a bundle could not be published; 3 it is stopped, or the time is up."
        })
final class UpgradeCommand extends Subcommand {
    private static final int MAX_LISTED = 50;

    @Option(names = "--toolchain", paramLabel = "VERSION", description = "The IREE release to try.")
    private @Nullable String toolchain;

    @Option(
            names = "--profile",
            paramLabel = "NAME|FILE",
            description = "A profile to try in place of each model's own.")
    private @Nullable String profile;

    @Option(
            names = "--name",
            split = ",",
            paramLabel = "NAME[:VERSION]",
            description = "Only these models; * stands for any text. May repeat.")
    List<String> names = new ArrayList<>();

    @Option(names = "--chip", split = ",", paramLabel = "CHIP", description = "Only these chips.")
    List<String> chips = new ArrayList<>();

    @Option(
            names = "--from",
            paramLabel = "VERSION",
            description = "Compare with this release's bundles. Default: the newest of each chip.")
    private @Nullable String from;

    @Option(names = "--list", description = "List the latest upgrades and comparisons.")
    private boolean list;

    @Option(names = "--report", paramLabel = "ID", description = "Print an upgrade's report as it stands.")
    private @Nullable Long report;

    @Option(names = "--stop", paramLabel = "ID", description = "Stop an upgrade. What it has found stays.")
    private @Nullable Long stop;

    @Option(
            names = "--resume",
            paramLabel = "ID",
            description = "Go on with one, or try its inconclusive targets again.")
    private @Nullable Long resume;

    @Option(
            names = "--publish",
            paramLabel = "ID",
            description = "Serve the bundles of an upgrade that passed. No tag moves.")
    private @Nullable Long publish;

    @Option(
            names = "--variant",
            paramLabel = "NAME",
            description = "With --publish: serve them as this variant, which a new profile on the same release needs.")
    private @Nullable String variant;

    @Option(
            names = "--accept-slower",
            description = "With --publish: also serve those whose only fault is their speed.")
    private boolean acceptSlower;

    @Mixin
    private WaitOptions waiting = new WaitOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        requireOneAction();
        Duration limit = waiting.check();
        Connection service = Connections.of(terminal, terminal.err()::println);
        if (list) {
            return list(terminal, service.api());
        }
        if (publish != null) {
            return publish(terminal, service, publish, limit);
        }
        ComparisonReport first = report != null
                ? service.api().get("/comparisons/" + report + "?targets=false", ComparisonReport.class)
                : stop != null || resume != null
                        ? service.api()
                                .post(
                                        "/comparisons/" + (stop != null ? stop + "/stop" : resume + "/resume"),
                                        null,
                                        ComparisonReport.class)
                        : start(terminal, service);
        int exit = ComparisonOutput.finish(
                this,
                terminal,
                waiting,
                service.api().url(),
                ComparisonOutput.follow(service, first, report == null ? limit : Duration.ZERO, terminal.err()));
        return stop == null ? exit : 0;
    }

    private void requireOneAction() {
        boolean starts = toolchain != null || profile != null;
        if (Stream.of(starts, list, report != null, stop != null, resume != null, publish != null)
                        .filter(given -> given)
                        .count()
                != 1) {
            throw Failure.badInput(
                    "Say what to try with --toolchain or --profile, or give one of --list, --report, --stop, --resume and --publish.");
        }
        if (!starts && (!names.isEmpty() || !chips.isEmpty() || from != null)) {
            throw Failure.badInput(
                    "--name, --chip and --from choose what a new upgrade tries. To publish less, start a narrower one: its work is cached.");
        }
        if (publish == null && (variant != null || acceptSlower)) {
            throw Failure.badInput("--variant and --accept-slower go with --publish.");
        }
    }

    private ComparisonReport start(Terminal terminal, Connection service) throws IOException {
        RequestFlags.Gathered gathered = new RequestFlags().gather(profile, terminal.directory(), List.of(), terminal);
        UpgradeRequest request = new UpgradeRequest(
                toolchain == null ? null : toolchain.strip(),
                gathered.profile(),
                gathered.profileYaml(),
                gathered.attachments().blobs(),
                from,
                names,
                chips.stream().map(RequestedMachine::named).toList());
        gathered.attachments().files().forEach((blob, file) -> service.api().upload(file, blob));
        return service.api().post("/upgrades", request, ComparisonReport.class);
    }

    private int list(Terminal terminal, ApiClient api) {
        List<ComparisonReport> reports = api.getUpTo(MAX_LISTED, "/comparisons", ComparisonReport.class);
        TextTable table = new TextTable("ID", "WHAT", "STATE", "BUNDLES DONE", "BY", "STARTED");
        reports.forEach(one -> table.row(
                one.id(),
                one.title(),
                one.state(),
                one.bundlesDone() + " of " + one.bundles(),
                one.startedBy(),
                one.created().truncatedTo(ChronoUnit.SECONDS)));
        print(terminal, Map.of("comparisons", reports), table::print);
        return 0;
    }

    private int publish(Terminal terminal, Connection service, long id, Duration limit) throws InterruptedException {
        Instant deadline = Instant.now().plus(limit);
        Publication[] outcomes = service.api()
                .post(
                        "/comparisons/" + id + "/publish",
                        new Publication.Request(variant, acceptSlower),
                        Publication[].class);
        TextTable table = new TextTable("MODEL", "CHIP", "BUILD", "OUTCOME");
        List<Object> bundles = new ArrayList<>();
        Set<Integer> exits = new HashSet<>();
        for (Publication one : outcomes) {
            Build build = one.build() == null
                    ? null
                    : BuildWatch.follow(service, Connections.build(service.api(), one.build()), deadline, now -> {});
            exits.add(build == null ? (one.refused() ? 1 : 0) : Outcome.exitCode(build));
            String outcome = build == null
                    ? "left out: " + one.whyNot()
                    : build.targets().stream().map(Outcome::standing).distinct().collect(joining(", "));
            table.row(one.model(), one.chip(), one.build(), outcome);
            bundles.add(Json.MAPPER.<ObjectNode>valueToTree(one).put("outcome", outcome));
        }
        print(terminal, Map.of("bundles", bundles), table::print);
        return exits.stream().filter(exit -> exit != 0).min(Integer::compare).orElse(0);
    }
}
