package dev.gfxkiln.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gfxkiln.local.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** One process of a {@link Cluster}, which a test can kill, freeze and start again. */
public final class Member implements AutoCloseable {
    interface Launch {
        ProcessBuilder prepare() throws IOException;
    }

    private final String name;
    private final Path log;
    private final int port;
    private final Launch launch;
    private final BooleanSupplier ready;
    private volatile Process process;

    Member(String name, Path log, int port, Launch launch, BooleanSupplier ready) {
        this.name = name;
        this.log = log;
        this.port = port;
        this.launch = launch;
        this.ready = ready;
    }

    public String name() {
        return name;
    }

    /** Where a server listens. */
    public String url() {
        return "http://" + Ports.HOST + ":" + port;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process != null && process.isAlive();
    }

    public String log() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    /** Starts it unless it runs, and does not wait. */
    public Member start() throws IOException {
        if (!isAlive()) {
            process = launch.prepare()
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
        }
        return this;
    }

    public Member awaitReady() throws IOException, InterruptedException {
        // A few more starts are allowed: PostgreSQL refuses until the backends of a killed server have noticed.
        int starts = 0;
        for (int looks = 0; !(isAlive() && ready.getAsBoolean()); looks++) {
            if (looks > 1200 || (!isAlive() && ++starts > 3)) {
                throw new AssertionError(name + " does not become ready:\n" + log());
            }
            if (!isAlive()) {
                Thread.sleep(1000);
                start();
            }
            Thread.sleep(200);
        }
        return this;
    }

    /** {@code kill -9}, of this process alone. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    public void freeze() throws IOException {
        signal("STOP");
    }

    public void thaw() throws IOException {
        signal("CONT");
    }

    public void signal(String signal) throws IOException {
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid())
                .start()
                .onExit()
                .join();
    }

    /** Waits for it to end, and returns its exit code. */
    public int awaitExit() throws InterruptedException {
        assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("%s ends", name).isTrue();
        return process.exitValue();
    }

    /** Kills it and all that it started. */
    @Override
    public void close() {
        if (isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            kill();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
