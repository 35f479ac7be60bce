package dev.gfxkiln.client;

import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.testing.Cli;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A Python with the client installed by its path, as its users install it. No virtual environment is needed. */
public final class Python {
    private static final Path CLIENT = Path.of("clients/python").toAbsolutePath();
    private static String path;

    private Python() {}

    public static Cli.Result run(Cli cli, String script, String... arguments) {
        return with(cli)
                .execute(Stream.concat(Stream.of("python3", "-c", script), Stream.of(arguments))
                        .toList());
    }

    static synchronized Cli with(Cli cli) {
        if (path == null) {
            Path client = Path.of(
                            "target/python-client-" + ProcessHandle.current().pid())
                    .toAbsolutePath();
            install(cli, client, "--no-deps", "--upgrade", CLIENT.toString());
            path = client + File.pathSeparator + libraries(cli, CLIENT.resolve("tests/requirements.txt"));
        }
        return cli.with("PYTHONPATH", path);
    }

    /** A folder with these requirements, kept between runs beside the test toolchains. */
    public static Path libraries(Cli cli, Path requirements) {
        try {
            String key = Sha256.of(Files.readString(requirements)
                    + cli.execute("python3", "--version").out());
            Path cache = Files.createDirectories(
                    Path.of(cli.environment().get("GFXKILN_TOOLCHAINS")).resolveSibling("test-python"));
            Path folder = cache.resolve(key.substring(0, 16));
            if (!Files.exists(folder)) {
                Path draft = Files.createTempDirectory(cache, "draft");
                install(
                        cli,
                        draft,
                        "--requirement",
                        requirements.toAbsolutePath().toString());
                // Fails when the other test JVM got there first, whose copy is as good.
                if (!draft.toFile().renameTo(folder.toFile())) {
                    Folders.delete(draft);
                }
            }
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void install(Cli cli, Path folder, String... what) {
        // pip builds the client inside its source folder, so two test JVMs take turns.
        cli.execute(Stream.concat(
                                Stream.of(
                                        "flock",
                                        Path.of("target").toAbsolutePath().toString(),
                                        "python3",
                                        "-m",
                                        "pip",
                                        "install",
                                        "--quiet",
                                        "--target",
                                        folder.toString()),
                                Stream.of(what))
                        .toList())
                .exits(0);
    }
}
