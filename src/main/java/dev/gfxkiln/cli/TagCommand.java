package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TaggedModel;
import dev.gfxkiln.api.compare.CompareRequest;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.PrintStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tag",
        description = "Point a tag at a version, to promote it or to roll back.",
        footer = {
            "%nExamples:",
            "  gfxkiln tag minilm:2 stable",
            "  gfxkiln tag minilm:stable latest",
            "  gfxkiln tag minilm:prod --history",
            "%nA protected tag that limits the slowdown has the two versions timed first."
        })
final class TagCommand extends Subcommand {
    private static final Duration LONGEST_TIMING = Duration.ofHours(2);
    private static final int MAX_MOVES = 200;

    @Parameters(index = "0", paramLabel = "NAME:VERSION", description = "A version, or a tag that points to one.")
    private String reference = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "TAG")
    private @Nullable String tag;

    @Option(names = "--history", description = "List the moves of the tag NAME:TAG instead.")
    private boolean history;

    @Mixin
    private ForceOptions forcing = new ForceOptions();

    @Override
    int run(Terminal terminal) throws InterruptedException {
        ModelReference from = ModelReference.parse(reference);
        String version = requireNonNullElse(from.version(), Names.LATEST);
        if (history == (tag != null)) {
            throw Failure.badInput(
                    "Write `gfxkiln tag NAME:VERSION TAG` to move a tag, or `gfxkiln tag NAME:TAG --history`.");
        }
        if (tag == null) {
            return history(terminal, from.name(), version);
        }
        TaggedModel model = move(
                Connections.of(terminal, terminal.err()::println),
                from.name(),
                Names.require("tag", tag),
                version,
                terminal.err());
        print(terminal, model, out -> out.println(model.tagOutcome().describe(model.name())));
        return 0;
    }

    private TaggedModel move(Connection service, String name, String moved, String version, PrintStream progress)
            throws InterruptedException {
        Supplier<TaggedModel> move = () -> service.api()
                .put(
                        "/models/" + ApiClient.encode(name) + "/tags/" + ApiClient.encode(moved),
                        new TagMove.Request(version, forcing.force, forcing.reason),
                        TaggedModel.class);
        try {
            return move.get();
        } catch (Failure refusal) {
            List<String> untimed = member(refusal, "untimed");
            // Timing is not worth its while if another gap would remain.
            if (untimed.isEmpty() || untimed.size() < member(refusal, "gaps").size()) {
                throw refusal;
            }
            ComparisonOutput.follow(
                    service,
                    service.api()
                            .post(
                                    "/comparisons",
                                    new CompareRequest(name + ":" + moved, name + ":" + version, untimed),
                                    ComparisonReport.class),
                    LONGEST_TIMING,
                    progress);
            return move.get();
        }
    }

    private static List<String> member(Failure refusal, String name) {
        return List.of(Json.MAPPER.convertValue(refusal.details().getOrDefault(name, List.of()), String[].class));
    }

    private int history(Terminal terminal, String name, String shown) {
        List<TagMove> moves = Services.connect(terminal)
                .getUpTo(
                        MAX_MOVES,
                        "/tags/" + ApiClient.encode(name) + "/" + ApiClient.encode(shown) + "/history",
                        TagMove.class);
        TextTable table = new TextTable("WHEN", "VERSION", "WHO", "HOW");
        moves.forEach(move ->
                table.row(move.at().truncatedTo(ChronoUnit.SECONDS), move.version(), move.actor(), move.describe()));
        print(terminal, Map.of("moves", moves), table::print);
        return 0;
    }
}
