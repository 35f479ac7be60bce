package dev.gfxkiln.client.fetch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.provenance.Attested;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.provenance.TrustedKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BundleFolderTest {
    private final List<Process> children = new ArrayList<>();
    private final CountDownLatch waiting = new CountDownLatch(1);

    @TempDir
    Path home;

    @TempDir
    Path parent;

    private Path out;
    private SigningKeys keys;

    @BeforeEach
    void prepare() {
        out = parent.resolve("out");
        SigningKeys.generate(home.resolve("key.pem"));
        keys = SigningKeys.load(List.of(home.resolve("key.pem")));
    }

    @AfterEach
    void endChildren() {
        children.forEach(Process::destroyForcibly);
    }

    @ParameterizedTest
    @CsvSource({"notes.txt, notes.txt", "notes, notes/a.txt", "notes/a.txt, notes"})
    void aNameThatANewVersionAddsNeverTakesTheUsersFile(String own, String added) throws Exception {
        write("model=1");
        Files.createDirectories(out.resolve(own).getParent());
        Files.writeString(out.resolve(own), "mine");

        assertThatThrownBy(() -> write("model=2", added + "=theirs")).hasMessageContaining("is in the way");

        assertThat(files()).containsExactlyInAnyOrder("model=1", own + "=mine");
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "link/a.txt"})
    void nothingIsWrittenThroughOrOverALink(String added) throws Exception {
        write("model=1");
        Path elsewhere = Files.createDirectory(parent.resolve("elsewhere"));
        Path link = Files.createSymbolicLink(out.resolve("link"), elsewhere);

        assertThatThrownBy(() -> write(added + "=theirs")).hasMessageContaining(link + " is in the way");

        assertThat(elsewhere).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {Manifest.FILE, Manifest.ATTESTATIONS_FILE})
    void anotherProgramsRecordIsNotTakenForAFetch(String name) throws Exception {
        Path own = Files.writeString(Files.createDirectory(out).resolve(name), "{\"formatVersion\": 1}");

        assertThatThrownBy(() -> write("model=1")).hasMessageContaining(own + " is in the way");

        assertThat(out.toFile().list()).containsExactly(name);
    }

    @Test
    void theUsersEqualCopyStaysTheirs() throws Exception {
        Files.writeString(Files.createDirectory(out).resolve("vocab"), "words");
        write("model=1", "vocab=words");

        assertThatThrownBy(() -> write("model=2", "vocab=other")).hasMessageContaining("vocab is in the way");
        write("model=2");

        assertThat(files()).containsExactlyInAnyOrder("model=2", "vocab=words");
    }

    @Test
    void aFetchedFileThatWasChangedIsNeverLost() throws Exception {
        write("model=1", "config=1", "dropped=1");
        Files.writeString(out.resolve("config"), "my settings");
        Files.writeString(out.resolve("dropped"), "my notes");

        List<String> warnings = write("model=2", "config=2");

        assertThat(files()).containsExactlyInAnyOrder("model=2", "config=2", "dropped=my notes");
        assertThat(warnings).hasSize(1);
        assertThat(Path.of(warnings.get(0).replaceFirst(".* kept as (.*)\\.", "$1")))
                .hasContent("my settings");
    }

    @Test
    void aFetchedFileMayBecomeAFolderAndBack() throws Exception {
        write("a=1");
        write("a/b/c=2");
        assertThat(files()).containsExactly("a/b/c=2");

        write("a=3");

        assertThat(files()).containsExactly("a=3");
    }

    @Test
    void withNoListOfWrittenFilesTheManifestSaysWhichWereFetched() throws Exception {
        write("model=1", "dropped=1");
        Path file = out.resolve(Manifest.ATTESTATIONS_FILE);
        Files.writeString(file, Json.write(Json.read(Files.readString(file), FetchedBundle.Attestations.class)));

        assertThat(write("model=2")).isEmpty();

        assertThat(files()).containsExactly("model=2");
    }

    @Test
    void aSwapThatWasCutOffIsFinishedByTheNextFetch() throws Exception {
        write("model=1", "dropped=1");
        Files.delete(out.resolve(Manifest.FILE));

        assertThat(write("model=2")).isEmpty();

        assertThat(files()).containsExactly("model=2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFetchWaitsForAnotherProcessThatWritesTheSameFolder(boolean exists) throws Exception {
        if (exists) {
            write("model=1");
        }
        Process other = exists ? stageInAnotherProcess(out, "within") : stageInAnotherProcess(parent, "beside out");
        FutureTask<List<String>> second = new FutureTask<>(() -> write("model=2"));
        new Thread(second).start();

        assertThat(waiting.await(1, TimeUnit.MINUTES)).isTrue();
        assertThat(files()).contains("half=copied").doesNotContain("model=2");
        other.destroy();
        second.get();

        assertThat(files()).containsExactly("model=2");
        assertThat(parent.toFile().list()).containsExactly("out");
    }

    @Test
    void aProcessThatIsAskedToStopLeavesNothing() throws Exception {
        Process process = stageInAnotherProcess(parent, "beside out");

        process.destroy();

        assertThat(process.waitFor()).isEqualTo(143);
        assertThat(parent).isEmptyDirectory();
    }

    @Test
    void theNextFetchRemovesWhatAKilledOneLeft() throws Exception {
        write("model=1");
        stageInAnotherProcess(parent, "beside another").destroyForcibly().waitFor();
        Files.createDirectories(out.resolve(".gfxkiln-9f86d081884c7d6/with no lock"));
        Files.createDirectory(parent.resolve(".gfxkiln-mine"));

        write("model=1");

        assertThat(parent.toFile().list()).containsExactlyInAnyOrder("out", ".gfxkiln-mine");
        assertThat(out.toFile().list()).containsExactlyInAnyOrder("model", Manifest.FILE, Manifest.ATTESTATIONS_FILE);
    }

    /** A fetch whose copying never ends, so that a test need not race it. */
    static final class SlowFetch {
        public static void main(String[] arguments) throws Exception {
            Staging.use(Path.of(arguments[0]), arguments[1], () -> {}, staging -> {
                Files.writeString(staging.resolve("half"), "copied");
                System.out.println("staging");
                Thread.sleep(TimeUnit.MINUTES.toMillis(5));
                return staging;
            });
        }
    }

    private Process stageInAnotherProcess(Path folder, String key) throws IOException {
        Process process = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        SlowFetch.class.getName(),
                        folder.toString(),
                        key)
                .start();
        children.add(process);
        assertThat(process.inputReader().readLine()).isEqualTo("staging");
        return process;
    }

    /** Writes a bundle of these files, each given as NAME=CONTENT. */
    private List<String> write(String... files) throws IOException, InterruptedException {
        Map<Blob, Path> cached = new LinkedHashMap<>();
        for (String file : files) {
            String[] halves = file.split("=", 2);
            Path path = Files.writeString(home.resolve(Sha256.of(halves[1])), halves[1]);
            cached.put(Blob.of(path).named(halves[0]), path);
        }
        Manifest manifest = new Manifest(
                1,
                "demo",
                "1",
                "default",
                "cpu",
                "cpu",
                "",
                List.of(),
                "",
                "",
                "",
                List.of(),
                List.copyOf(cached.keySet()));
        String text = Json.write(manifest);
        BundleProof proof = Json.read("{\"state\": \"held\", \"level\": \"inspected\"}", BundleProof.class);
        return new BundleFolder(out, home, note -> waiting.countDown())
                .write(new Fetcher.Checked(
                        new Answer(1, text, List.of(keys.sign("{}")), List.of(), false, List.of(), Instant.now(), null),
                        new Attested(manifest, Sha256.of(text), proof, ""),
                        new TrustedKeys(List.of(keys.publicKeys().get(0).publicKey()), "the test"),
                        null,
                        cached,
                        List.of()));
    }

    /** Each file but the records and locks as NAME=CONTENT, where a staged one is named as if it were in place. */
    private List<String> files() throws IOException {
        List<String> found = new ArrayList<>();
        try (Stream<Path> all = Files.walk(parent)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                String name = parent.relativize(file).toString().replaceFirst("^(out/)?(\\.gfxkiln-\\w+/)?", "");
                if (!name.matches(".*\\.(json|lock)")) {
                    found.add(name + "=" + Files.readString(file));
                }
            }
        }
        return found;
    }
}
