package dev.gfxkiln.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.provenance.TrustedKeys;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.FaultyLink;
import dev.gfxkiln.testing.Service;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FetchIT {
    private static String name;

    @TempDir
    static Path shared;

    @TempDir
    Path folder;

    @BeforeAll
    static void build() throws IOException {
        name = TinyModel.shared(shared);
    }

    @Test
    void takesTheChipFromAReport() {
        JsonNode fetched = cli().reading("AMD Radeon RX 7900 XTX\r\n")
                .run(
                        "fetch",
                        name + ":1",
                        "--report",
                        "-",
                        "--accept",
                        "inspected",
                        "--runtime",
                        TinyModel.RUNTIME,
                        "-o",
                        "out",
                        "--json")
                .exits(0)
                .json();

        assertThat(fetched.get("chip").asText()).isEqualTo("gfx1100");
    }

    @Test
    void withNoRuntimeInstalledItSaysWhichToInstall() {
        Cli.Result result = cli().with("PATH", folder.toString())
                .without("VIRTUAL_ENV")
                .run("fetch", name, "--chip", "cpu", "-o", "out");

        assertThat(result.exits(0).err()).contains("pip install iree-base-runtime==" + TinyModel.RUNTIME);
    }

    @Test
    void neverFallsBackToAnOlderVersion() {
        JsonNode miss = fetch(name, "--chip", "gfx1100", "--accept", "inspected")
                .exits(3)
                .json();

        assertThat(miss.get("rejected").findValuesAsText("chip"))
                .singleElement()
                .asString()
                .startsWith("cpu");
    }

    @Test
    void replacesAnEarlierBundleAndKeepsOtherFiles() throws IOException {
        fetch(name + ":1", "--chip", "gfx942", "--accept", "inspected").exits(0);
        Files.writeString(folder.resolve("out/notes.txt"), "mine");
        Files.writeString(folder.resolve("out/bias.safetensors"), "damaged");

        fetch(name, "--chip", "cpu").exits(0);

        assertThat(open().manifest().version()).isEqualTo("2");
        assertThat(folder.resolve("out").toFile().list())
                .containsExactlyInAnyOrder(
                        "add.vmfb",
                        "bias.safetensors",
                        TinyModel.LARGE_FILE,
                        "manifest.json",
                        "attestations.json",
                        "notes.txt");
    }

    @Test
    void aNewVersionDownloadsOnlyWhatChanged() throws IOException {
        try (FaultyLink link = new FaultyLink(URI.create(Service.shared().url()).getPort())) {
            Cli cli = cli().with("GFXKILN_URL", "http://127.0.0.1:" + link.port());
            cli.run("fetch", name + ":1", "--chip", "gfx942", "--accept", "inspected", "-o", "first")
                    .exits(0);
            long first = link.carried();

            cli.run("fetch", name + ":2", "--chip", "cpu", "-o", "second").exits(0);

            assertThat(link.carried() - first).isPositive().isLessThan(first / 20);
            assertThat(folder.resolve("second/" + TinyModel.LARGE_FILE))
                    .hasSameBinaryContentAs(folder.resolve("first/" + TinyModel.LARGE_FILE));
        }
    }

    @Test
    void overwritesNoFileThatItDidNotWrite() throws IOException {
        Path own = Files.writeString(
                Files.createDirectory(folder.resolve("out")).resolve("bias.safetensors"), "a week of training");

        assertThat(fetch(name, "--chip", "cpu").exits(2).err()).contains("bias.safetensors is in the way");
        assertThat(own).hasContent("a week of training");
        assertThat(own.getParent().toFile().list()).hasSize(1);
    }

    @Test
    void aFolderThatWasChangedDoesNotOpen() throws IOException {
        fetch(name, "--chip", "cpu").exits(0);
        Path vmfb = folder.resolve("out/add.vmfb");
        byte[] bytes = Files.readAllBytes(vmfb);

        Files.write(vmfb, Arrays.copyOf(bytes, 100));
        assertThatThrownBy(this::open).hasMessageContaining("add.vmfb has 100 bytes");
        Files.write(vmfb, new byte[bytes.length]);
        assertThatThrownBy(this::open).hasMessageContaining("add.vmfb does not have the digest");
        Files.delete(vmfb);
        assertThatThrownBy(this::open).hasMessageContaining("add.vmfb is missing");
        Files.writeString(folder.resolve("out/manifest.json"), "\n", StandardOpenOption.APPEND);
        assertThatThrownBy(this::open).hasMessageContaining("manifest.json is not the one that was signed");
    }

    @Test
    void aFolderThatBringsItsOwnKeyDoesNotOpenWhereOneIsPinned() throws IOException {
        fetch(name, "--chip", "cpu").exits(0);
        Path file = folder.resolve("out/attestations.json");
        FetchedBundle.Attestations real = Json.read(Files.readString(file), FetchedBundle.Attestations.class);
        SigningKeys.generate(folder.resolve("forger.pem"));
        SigningKeys forger = SigningKeys.load(List.of(folder.resolve("forger.pem")));
        List<Envelope> forged = real.attestations().stream()
                .map(new TrustedKeys(real.keys(), "")::open)
                .map(forger::sign)
                .toList();
        Files.writeString(
                file,
                Json.write(new FetchedBundle.Attestations(
                        1, List.of(forger.publicKeys().get(0).publicKey()), forged)));

        assertThatThrownBy(this::open).hasMessageContaining("no valid signature");
        List<String> warnings = new ArrayList<>();
        FetchedBundle.open(
                folder.resolve("out"), new KeyPins(folder.resolve("new machine"), Optional.empty(), warnings::add));
        assertThat(warnings).singleElement().asString().contains("not forgery");
    }

    @Test
    void aLockHoldsItsVersionAndChips() throws IOException {
        JsonNode locked = cli().run("lock", name + ":1", "--json").exits(0).json();
        assertThat(locked.get("bundles").findValuesAsText("chip"))
                .singleElement()
                .asString()
                .startsWith("cpu");
        Path file = folder.resolve("gfxkiln.lock");
        Files.writeString(file, "\uFEFF" + Files.readString(file).replace("\n", "\r\n"));

        JsonNode fetched = fetch(name, "--chip", "cpu", "--locked").exits(0).json();

        assertThat(fetched.get("version").asText()).isEqualTo("1");
        assertThat(fetched.get("manifestSha256")).isEqualTo(locked.at("/bundles/0/manifestSha256"));
        assertThat(fetch(name, "--chip", "gfx942", "--accept", "inspected", "--locked")
                        .exits(3)
                        .err())
                .contains("lock");
        assertThat(fetch(name + ":2", "--chip", "cpu", "--locked").exits(2).err())
                .contains("at version 1, not 2");
    }

    @Test
    void buildsAMissingChipAndForgetsARevokedBundle() throws IOException {
        String own = TinyModel.write(folder);
        cli().run("build", "--chip", "gfx1100", "--accept", "inspected").exits(0);
        fetch(own, "--chip", "gfx1201", "--accept", "inspected").exits(3);

        JsonNode fetched = fetch(own, "--chip", "gfx1201", "--accept", "inspected", "--build-missing")
                .exits(0)
                .json();

        assertThat(fetched.get("chip").asText()).isEqualTo("gfx1201");
        assertThat(fetch(own, "--chip", "gfx1201", "--accept", "inspected", "--offline")
                        .exits(0)
                        .json()
                        .get("offline")
                        .asBoolean())
                .isTrue();
        cli().run("revoke", own + ":latest", "--chip", "gfx1201", "--reason", "withdrawn")
                .exits(0);
        assertThat(fetch(own, "--chip", "gfx1201", "--accept", "inspected")
                        .exits(3)
                        .err())
                .contains("withdrawn");
        fetch(own, "--chip", "gfx1201", "--accept", "inspected", "--offline").exits(3);
    }

    @Test
    void aFullCacheLosesOnlyWhatIsIdleAndNotTheLatest() throws IOException {
        String own = TinyModel.write(folder);
        cli().run("build", "--chip", "gfx1100", "--accept", "inspected", "--version", "1")
                .exits(0);
        Files.write(folder.resolve(TinyModel.LARGE_FILE), new byte[2 << 20]);
        cli().run("build", "--chip", "gfx1100", "--accept", "inspected", "--version", "2")
                .exits(0);
        fetchWithin("0", own + ":1").exits(0);
        fetchWithin("0", own + ":2").exits(0);
        fetchWithin("0", own + ":1", "--offline").exits(0);

        ageTheCache();
        fetchWithin("1", own + ":2").exits(0);
        fetchWithin("1", own + ":1", "--offline").exits(0);

        ageTheCache();
        cli().with("GFXKILN_CACHE_GIB", "0")
                .run("build", "--chip", "gfx1100", "--accept", "inspected", "--version", "2")
                .exits(0);
        fetchWithin("0", own + ":2", "--offline").exits(0);
        assertThat(fetchWithin("0", own + ":1", "--offline").exits(3).err()).contains("no intact copy");
        fetchWithin("0", own + ":1").exits(0);

        ageTheCache();
        fetchWithin("0", own + ":1").exits(0);
        fetchWithin("0", own + ":2", "--offline").exits(3);
        assertThat(fetchWithin("10 GB", own).exits(2).err()).contains("GFXKILN_CACHE_GIB", "whole number");
    }

    private void ageTheCache() throws IOException {
        for (Path file : Folders.files(folder.resolve("home/cache/blobs"))) {
            Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofHours(2))));
        }
    }

    private Cli.Result fetchWithin(String gibibytes, String... arguments) {
        Stream<String> usual = Stream.of("fetch", "--chip", "gfx1100", "--accept", "inspected", "-o", "out");
        return cli().with("GFXKILN_CACHE_GIB", gibibytes)
                .run(Stream.concat(usual, Stream.of(arguments)).toArray(String[]::new));
    }

    private FetchedBundle open() throws IOException {
        return FetchedBundle.open(
                folder.resolve("out"), new KeyPins(folder.resolve("home"), Optional.empty(), warning -> {}));
    }

    private Cli cli() {
        return Service.shared()
                .cli()
                .in(folder)
                .with("GFXKILN_HOME", folder.resolve("home").toString());
    }

    private Cli.Result fetch(String... arguments) {
        return cli().run(Stream.concat(
                        Stream.of("fetch", "--runtime", TinyModel.RUNTIME, "-o", "out", "--json"), Stream.of(arguments))
                .toArray(String[]::new));
    }
}
