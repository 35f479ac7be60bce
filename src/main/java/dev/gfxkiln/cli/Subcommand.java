package dev.gfxkiln.cli;

import dev.gfxkiln.document.Json;
import java.io.IOException;
import java.io.PrintStream;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** What all commands share: the terminal, and the rule that with --json standard output is one JSON value. */
abstract class Subcommand {
    @Option(names = "--json", description = "Print one JSON value on standard output, on failure too.")
    boolean json;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Returns the exit code, or throws a {@link Failure} before anything is printed on standard output. */
    abstract int run(Terminal terminal) throws IOException, InterruptedException;

    /** Prints the command's result, once: {@code value} as JSON, or else what {@code forPeople} writes. */
    final void print(Terminal terminal, Object value, Consumer<PrintStream> forPeople) {
        if (json) {
            terminal.out().println(Json.pretty(value));
        } else {
            forPeople.accept(terminal.out());
        }
    }
}
