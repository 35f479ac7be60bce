package dev.gfxkiln.cli;

import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * The world as one run of the command line sees it. Commands use nothing else, so tests can run them in process.
 *
 * @param interactive standard error is a terminal that can redraw lines
 */
public record Terminal(
        Map<String, String> environment,
        Path directory,
        InputStream in,
        PrintStream out,
        PrintStream err,
        boolean interactive) {

    /** An environment variable; one that is set but blank counts as not set. */
    public Optional<String> setting(String name) {
        return Optional.ofNullable(environment.get(name)).map(String::strip).filter(value -> !value.isEmpty());
    }

    /** Where local data and toolchains are kept. */
    public Path home() {
        return setting("GFXKILN_HOME")
                .map(directory::resolve)
                .orElseGet(() -> setting("XDG_DATA_HOME")
                        .map(Path::of)
                        .orElseGet(() ->
                                Path.of(setting("HOME").orElse(System.getProperty("user.home")), ".local", "share"))
                        .resolve("gfxkiln"))
                .normalize();
    }
}
