package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.TagRules;
import dev.gfxkiln.client.fetch.RequestedMachine;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.failure.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "protect",
        description = "Say what a version must have before a tag moves to it. With no tag, list the protected ones.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln protect minilm:prod --level verified --chip gfx1100,gfx942 --max-slowdown 5%%",
            "  gfxkiln protect '*:prod' --level loaded",
            "  gfxkiln protect minilm:prod --remove"
        })
final class ProtectCommand extends Subcommand {
    private static final Pattern PERCENT = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,6})?) ?%");

    @Parameters(arity = "0..1", paramLabel = "NAME:TAG", description = "The name * is every model.")
    private @Nullable String reference;

    @Option(names = "--level", paramLabel = "LEVEL", description = "inspected, loaded or verified.")
    private @Nullable String level;

    @Option(
            names = "--chip",
            split = ",",
            paramLabel = "CHIP",
            description = "The chips that need a bundle. Default: those that the version was built for.")
    List<String> chips = new ArrayList<>();

    @Option(
            names = "--max-slowdown",
            paramLabel = "PERCENT",
            description = "How much slower than the tag's version it may be, such as 5%%.")
    private @Nullable String maxSlowdown;

    @Option(names = "--remove", description = "Let the tag move freely again.")
    private boolean remove;

    @Override
    int run(Terminal terminal) {
        boolean requires = level != null || !chips.isEmpty() || maxSlowdown != null;
        if (reference == null && !requires && !remove) {
            return list(terminal);
        }
        String[] parts = requireNonNullElse(reference, "").strip().split(":", -1);
        if (parts.length != 2 || parts[0].isEmpty() || requires == remove) {
            throw Failure.badInput(
                    "Write NAME:TAG, and then either --remove or what it requires: --level, --chip, --max-slowdown.");
        }
        String path =
                "/protections/" + ApiClient.encode(parts[0]) + "/" + ApiClient.encode(Names.require("tag", parts[1]));
        if (remove) {
            Services.connect(terminal).call("DELETE", path, null);
            print(
                    terminal,
                    Map.of("name", parts[0], "tag", parts[1]),
                    out -> out.println(reference + " is no longer protected."));
            return 0;
        }
        TagRules rules = new TagRules(
                level == null ? null : Word.parse(Level.class, level),
                chips.stream().map(RequestedMachine::named).toList(),
                maxSlowdown == null ? null : share(maxSlowdown));
        TagRules.Protected stored = Services.connect(terminal).put(path, rules, TagRules.Protected.class);
        print(
                terminal,
                stored,
                out -> out.println(reference + " now needs " + stored.rules().describe() + "."));
        return 0;
    }

    /** A bare number could be a share or a percentage. */
    private static double share(String typed) {
        Matcher number = PERCENT.matcher(typed.strip());
        if (!number.matches()) {
            throw Failure.badInput(
                    "--max-slowdown: write a percentage with its sign, such as 5%, not '" + typed + "'.");
        }
        return Double.parseDouble(number.group(1)) / 100;
    }

    private int list(Terminal terminal) {
        List<TagRules.Protected> all = Services.connect(terminal).getList("/protections", TagRules.Protected.class);
        TextTable table = new TextTable("MODEL", "TAG", "NEEDS");
        all.forEach(one -> table.row(one.name(), one.tag(), one.rules().describe()));
        print(terminal, Map.of("protections", all), table::print);
        return 0;
    }
}
