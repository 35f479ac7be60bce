package dev.gfxkiln.iree;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.gfxkiln.iree.ToolResult.Limit;
import dev.gfxkiln.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SandboxTest {
    @TempDir
    Path folder;

    /** Stands in for a worker: runs a tool that starts a child and never ends. */
    static final class Parent {
        public static void main(String[] arguments) throws Exception {
            sandbox(Boolean.parseBoolean(arguments[1])).run(sleepers(Path.of(arguments[0]), arguments[2]));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void reportsHowAToolEnded(boolean bubblewrap) throws Exception {
        Sandbox sandbox = sandbox(bubblewrap);

        ToolResult failed =
                sandbox.run(shell("echo out; echo err >&2; exit 3").standardOutputTo(folder.resolve("out")));
        ToolResult crashed = sandbox.run(shell("kill -s SEGV $$"));
        ToolResult environment = sandbox.run(new ToolCall(folder, List.of("env")).environment(Map.of("ONE", "a b")));

        assertThat(failed.exitCode()).isEqualTo(3);
        assertThat(failed.output()).isEqualTo("err\n");
        assertThat(folder.resolve("out")).hasContent("out");
        assertThat(crashed.signal()).hasValue(11);
        assertThat(environment.output().lines().map(line -> line.split("=")[0]))
                .contains("ONE")
                .isSubsetOf("ONE", "PATH", "HOME", "TMPDIR", "PWD", "SHLVL", "_");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void endsAToolAtEachLimit(boolean bubblewrap) throws Exception {
        Sandbox sandbox = sandbox(bubblewrap);
        ToolCall hungry = shell("text=$(head -c 30000000 /dev/zero | tr '\\0' x); sleep 600; echo \"$text\"");

        ToolResult flood = sandbox.run(shell("echo first; yes more").outputLimit(2 << 20));

        assertThat(flood.exceeded()).isEqualTo(Limit.OUTPUT);
        assertThat(flood.output())
                .startsWith("first\n")
                .contains("lines left out")
                .hasSizeLessThan(600_000);
        assertThat(sandbox.run(shell("sleep 600").timeLimit(Duration.ofMillis(100)))
                        .timedOut())
                .isTrue();
        assertThat(sandbox.withMemoryLimit(20 << 20).run(hungry).exceeded()).isEqualTo(Limit.MEMORY);
        assertThat(sandbox.run(shell("head -c 2000000 /dev/zero >big").diskLimit(1 << 20))
                        .exceeded())
                .isEqualTo(Limit.DISK);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInterruptKillsTheWholeTree(boolean bubblewrap) throws Exception {
        Sandbox sandbox = sandbox(bubblewrap);
        String seconds = uniqueDuration();
        ExecutorService executor = Executors.newSingleThreadExecutor();
        Future<ToolResult> run = executor.submit(() -> sandbox.run(sleepers(folder, seconds)));
        awaitSleepers(seconds, 2);

        run.cancel(true);
        executor.shutdown();

        awaitSleepers(seconds, 0);
        assertThat(executor.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theWholeTreeDiesWithAParentThatIsKilled(boolean bubblewrap) throws Exception {
        sandbox(bubblewrap);
        String seconds = uniqueDuration();
        Process parent = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Parent.class.getName(),
                        folder.toString(),
                        String.valueOf(bubblewrap),
                        seconds)
                .start();
        try {
            awaitSleepers(seconds, 2);
        } finally {
            // By its handle, so that this JVM closes none of its pipes for it.
            parent.toHandle().destroyForcibly();
        }

        awaitSleepers(seconds, 0);
    }

    @Test
    void aToolWritesOnlyInItsFolderAndHasNoNetwork() throws Exception {
        Path job = Files.createDirectory(folder.resolve("job"));
        Path shown = Files.writeString(folder.resolve("shown"), "shown\n");
        Files.writeString(folder.resolve("hidden"), "hidden\n");
        String script =
                "cat ../shown ../hidden; echo x >../shown; echo x >../new; echo x >own; tail -n +3 /proc/net/dev";

        ToolResult result = sandbox(true).run(new ToolCall(job, List.of("sh", "-c", script)).reading(shown));

        assertThat(result.output().lines()).contains("shown").doesNotContain("hidden");
        assertThat(result.output()).contains(" lo:").doesNotContainPattern("(?m)^ *(eth|en|wl)\\w*:");
        assertThat(shown).hasContent("shown");
        assertThat(Files.exists(folder.resolve("new"), LinkOption.NOFOLLOW_LINKS))
                .isFalse();
        assertThat(job.resolve("own")).exists();
    }

    private static Sandbox sandbox(boolean bubblewrap) {
        if (!bubblewrap) {
            return Sandbox.none("a test of that case");
        }
        Sandbox sandbox = Sandbox.probe();
        Prerequisites.require(sandbox.enabled(), "bubblewrap, but " + sandbox.reason());
        return sandbox;
    }

    private ToolCall shell(String script) {
        return new ToolCall(folder, List.of("sh", "-c", script));
    }

    /** One of the two has lost its parent, so no walk of the tree finds it. */
    private static ToolCall sleepers(Path folder, String seconds) {
        return new ToolCall(folder, List.of("sh", "-c", "(sleep $0 &); sleep $0", seconds))
                .timeLimit(Duration.ofMinutes(5));
    }

    private static String uniqueDuration() {
        return "300." + System.nanoTime();
    }

    private static void awaitSleepers(String seconds, long count) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> ProcessHandle.allProcesses()
                                .filter(process ->
                                        process.info().commandLine().orElse("").endsWith("sleep " + seconds))
                                .count()
                        == count);
    }
}
