package dev.gfxkiln.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.iree.Folders;
import dev.gfxkiln.testing.Cli;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** One local service through its life, by the launcher. Starts are slow, so each test goes on from the one before. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LocalModeIT {
    @TempDir
    static Path folder;

    private static Path home;
    private static Path installed;
    private static Cli shell;

    @BeforeAll
    static void install() throws IOException {
        home = folder.resolve("a home, it's odd");
        installed =
                Installation.current().copyTo(folder.resolve("another build")).root();
        new ZipOutputStream(Files.newOutputStream(installed.resolve("app/more.jar"))).close();
        shell = Cli.offline(home).in(folder).with("GFXKILN_LOCAL_KAFKA", "off").with("LC_ALL", "C");
    }

    @AfterAll
    static void stop() {
        shell.run("down").exits(0);
    }

    @Test
    @Order(1)
    void twoCommandsAtOnceStartOneServiceAndWarnOnceOfNoSandbox() throws Exception {
        Path bwrap = Files.createDirectory(folder.resolve("no namespaces")).resolve("bwrap");
        Files.writeString(bwrap, "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n");
        assertThat(bwrap.toFile().setExecutable(true)).isTrue();
        Cli confined = shell.with("PATH", bwrap.getParent() + ":" + System.getenv("PATH"));
        Path link = Files.createSymbolicLink(folder.resolve("link"), installed.resolve("bin/gfxkiln"));
        Supplier<Cli.Result> up = () -> confined.execute("bash", link.toString(), "up", "--json");
        CompletableFuture<Cli.Result> other = CompletableFuture.supplyAsync(up, work -> new Thread(work).start());
        List<Cli.Result> results = List.of(up.get().exits(0), other.get().exits(0));

        assertThat(results)
                .filteredOn(result -> result.err().contains("Starting"))
                .hasSize(1);
        assertThat(results)
                .filteredOn(result -> result.err().contains("no sandbox"))
                .singleElement()
                .satisfies(result -> assertThat(result.err()).contains("No permissions to create new namespace"));
        assertThat(results.get(0).json().at("/processes/server").asLong())
                .isPositive()
                .isEqualTo(results.get(1).json().at("/processes/server").asLong());
    }

    @Test
    @Order(2)
    void itIsPrivateAndDurable() throws Exception {
        LocalSettings settings = settings();
        assertThat(PosixFilePermissions.toString(
                        Files.getPosixFilePermissions(service().folder())))
                .isEqualTo("rwx------");
        for (int port : List.of(
                settings.ports().server(),
                settings.ports().postgres(),
                settings.ports().s3())) {
            assertThat(listeningAddresses(port)).isNotEmpty().allMatch(address -> address.endsWith("0100007F"));
        }
        assertThatThrownBy(() -> new ApiClient(settings.url(), null).call("GET", "/builds", null))
                .hasMessageContaining("needs a token");

        String url = "jdbc:postgresql://127.0.0.1:" + settings.ports().postgres() + "/postgres";
        assertThatThrownBy(() -> DriverManager.getConnection(url, LocalSettings.USER, "guess"))
                .hasMessageContaining("password authentication failed");
        try (Connection database = DriverManager.getConnection(url, LocalSettings.USER, settings.postgresPassword());
                ResultSet row = database.createStatement()
                        .executeQuery("SELECT current_setting('fsync') || current_setting('synchronous_commit')")) {
            assertThat(row.next()).isTrue();
            assertThat(row.getString(1)).isEqualTo("onon");
        }
    }

    @Test
    @Order(3)
    void killedPartsComeBackWithNoCommandAndNoInstallation() throws Exception {
        Map<Part, Long> before = service().processes();
        Folders.delete(installed);
        kill(before, Part.POSTGRES, Part.S3, Part.SERVER, Part.WORKER);

        await().atMost(Duration.ofMinutes(3))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> service().running().isPresent());
        shell.with("GFXKILN_URL", settings().url())
                .with("GFXKILN_TOKEN", settings().adminToken())
                .run("build", Path.of("examples/attention").toAbsolutePath().toString(), "--chip", "cpu")
                .exits(0);
        assertThat(service().processes().values())
                .hasSameSizeAs(before.values())
                .filteredOn(before::containsValue)
                .containsExactly(before.get(Part.SUPERVISOR));
    }

    @Test
    @Order(4)
    void anotherBuildTakesOverAndOpensAnyFileName() throws Exception {
        // The shell writes the name, whatever this JVM's own locale is.
        List<String> command = new ArrayList<>(List.of(
                "bash", "-c", "o=$'mod\\303\\250le'; \"$@\" -o \"$o\" && test -f \"$o/manifest.json\"", "bash"));
        command.addAll(
                Installation.current().command("fetch", "attention", "--chip", "cpu", "--runtime", "3.14.0", "--json"));
        Cli.Result fetched = shell.execute(command).exits(0);

        assertThat(fetched.err())
                .contains("Restarting the local service", settings().url() + " (local)");
        assertThat(fetched.json().get("level").asText()).isEqualTo("verified");
    }

    @Test
    @Order(5)
    void afterAPowerCutItsIdsAndItsPortAreSomebodyElses() throws Exception {
        kill(service().processes(), Part.SUPERVISOR, Part.WORKER, Part.SERVER, Part.S3, Part.POSTGRES);
        int port = settings().ports().server();
        Process bystander = new ProcessBuilder("sleep", "600").start();
        try (ServerSocket squatter = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            for (String name : List.of("run/supervisor.pid", "run/server.pid", "postgres/postmaster.pid")) {
                Path file = service().folder().resolve(name);
                Files.writeString(file, Files.readString(file).replaceFirst("^\\d+", String.valueOf(bystander.pid())));
            }

            JsonNode again = shell.run(
                            "build",
                            Path.of("examples/attention").toAbsolutePath().toString(),
                            "--chip",
                            "cpu",
                            "--json")
                    .exits(0)
                    .json();

            assertThat(again.at("/targets/0/cached").asBoolean()).isTrue();
            assertThat(settings().ports().server()).isNotEqualTo(squatter.getLocalPort());
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroyForcibly();
        }
    }

    @Test
    @Order(6)
    void downEndsEveryPartEvenWithoutTheSupervisor() throws Exception {
        kill(service().processes(), Part.SUPERVISOR);
        List<ProcessRecord> parts = new ArrayList<>();
        for (Part part : List.of(Part.WORKER, Part.SERVER, Part.S3, Part.POSTGRES)) {
            parts.add(part.process(service().folder()).orElseThrow());
        }

        assertThat(shell.run("down", "--json").exits(0).json().get("stopped").asBoolean())
                .isTrue();
        assertThat(parts).noneMatch(ProcessRecord::isAlive);
    }

    @Test
    @Order(7)
    void aPartThatCannotStartIsNamedWithItsCause() throws Exception {
        Files.writeString(service().folder().resolve("postgres/PG_VERSION"), "9\n");

        assertThat(shell.run("up").exits(4).err())
                .contains("postgres does not start", "database files are incompatible with server");
        assertThat(service().processes()).isEmpty();

        Files.writeString(LocalSettings.file(service().folder()), "{");
        assertThat(shell.run("up").exits(4).err()).contains("settings.json is damaged");
    }

    private static LocalService service() throws IOException {
        return new LocalService(home, Installation.current());
    }

    private static LocalSettings settings() throws IOException {
        return LocalSettings.read(service().folder()).orElseThrow();
    }

    private static void kill(Map<Part, Long> processes, Part... parts) throws Exception {
        for (Part part : parts) {
            assertThat(processes).containsKey(part);
            part.process(service().folder()).orElseThrow().stop("KILL", Duration.ofSeconds(30));
        }
    }

    /** In the kernel's hexadecimal, where 127.0.0.1 ends in 0100007F. */
    private static List<String> listeningAddresses(int port) throws IOException {
        List<String> addresses = new ArrayList<>();
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                String[] fields = line.strip().split("[ :]+");
                if (fields[5].equals("0A") && Integer.parseInt(fields[2], 16) == port) {
                    addresses.add(fields[1]);
                }
            }
        }
        return addresses;
    }
}
