package dev.gfxkiln.cli;

import dev.gfxkiln.api.compare.CompareRequest;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.fetch.RequestedMachine;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "compare",
        description =
                "Compare two versions, tags or variants of a model, chip by chip: whether each works, how fast, and with which flags.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln compare minilm:prod minilm:latest",
            "  gfxkiln compare minilm minilm/tuned --chip gfx1100",
            "  gfxkiln compare minilm@3.9.0 minilm@3.14.0 --markdown report.md",
            "%nExit: 0 no regression; 1 a regression; 3 the time is up."
        })
final class CompareCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "OLD", description = "NAME[:VERSION or TAG][/VARIANT][@TOOLCHAIN]")
    private String before = "";

    @Parameters(index = "1", paramLabel = "NEW", description = "The same.")
    private String after = "";

    @Option(names = "--chip", split = ",", paramLabel = "CHIP", description = "Only these chips.")
    List<String> chips = new ArrayList<>();

    @Mixin
    private WaitOptions waiting = new WaitOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        Duration limit = waiting.check();
        CompareRequest request = new CompareRequest(
                before, after, chips.stream().map(RequestedMachine::named).toList());
        Connection service = Connections.of(terminal, terminal.err()::println);
        ComparisonReport started = service.api().post("/comparisons", request, ComparisonReport.class);
        return ComparisonOutput.finish(
                this,
                terminal,
                waiting,
                service.api().url(),
                ComparisonOutput.follow(service, started, limit, terminal.err()));
    }
}
