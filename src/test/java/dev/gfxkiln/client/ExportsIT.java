package dev.gfxkiln.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.distribution.ExportedModel;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.oci.Descriptor;
import dev.gfxkiln.oci.ImageStore;
import dev.gfxkiln.oci.ImageWriter;
import dev.gfxkiln.oci.OciDocument;
import dev.gfxkiln.oci.TarLayer;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.OciServers;
import dev.gfxkiln.testing.Prerequisites;
import dev.gfxkiln.testing.Service;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Exports to a real registry, a real nginx and a folder, fetched by both clients with no service. */
class ExportsIT {
    /** Prints one line for each request: the chip and the level that it got, or the kind of its error with the message. */
    private static final String PYTHON = """
            import json, sys, gfxkiln
            for request in json.loads(sys.argv[1]):
                try:
                    bundle = gfxkiln.fetch(**request)
                    print(bundle.chip, bundle.runtime, bundle.variant)
                except gfxkiln.NoFitError as miss:
                    print("no fit:", sorted(f"{one.chip} {one.reason}" for one in miss.rejected))
                except gfxkiln.GfxkilnError as error:
                    print(type(error).__name__, error)
            """;

    @TempDir
    static Path shared;

    private static OciServers servers;
    private static String name;

    @TempDir
    Path folder;

    @BeforeAll
    static void build() throws IOException {
        servers = new OciServers(shared.resolve("servers"));
        name = TinyModel.write(shared);
        // Too large to be read in one piece.
        byte[] vocabulary = new byte[6 << 20];
        new Random(2).nextBytes(vocabulary);
        Files.write(shared.resolve(TinyModel.LARGE_FILE), vocabulary);
        Cli cli = Service.shared().cli().in(shared);
        cli.run(
                        "build",
                        "--version",
                        "1",
                        "--chip",
                        "cpu,cpu:x86_64-v2,gfx1100,w7900,gfx90a:xnack-,sm_80,vulkan",
                        "--accept",
                        "inspected")
                .exits(0);
        cli.run("build", "--version", "1", "--chip", "gfx1100", "--variant", "other", "--accept", "inspected")
                .exits(0);
    }

    @AfterAll
    static void stop() {
        if (servers != null) {
            servers.close();
        }
    }

    @Test
    void theServiceAndBothClientsChooseAndExplainAlike() throws Exception {
        export(name, "an export");
        // chip, runtime, variant, accept; then the chip that is chosen, or nothing for a miss
        List<String> cases = List.of(
                "gfx1100 3.14.0 default inspected gfx1100",
                "w7900 3.14.0 default inspected w7900",
                "rx7900xtx 3.14.0 default inspected gfx1100",
                "gfx1100 3.14.0 other inspected gfx1100",
                "gfx1100 3.14.0 default loaded",
                "gfx1100 3.9.0 default inspected",
                "gfx1101 3.14.0 default inspected",
                "gfx1101,vulkan:gfx1101 3.14.0 default inspected vulkan",
                "gfx1100,vulkan:gfx1100 3.14.0 default inspected gfx1100",
                "gfx90a:xnack-:sramecc+ 3.14.0 default inspected gfx90a:xnack-",
                "gfx90a:sramecc+:xnack+ 3.14.0 default inspected",
                "sm_90 3.14.0 default inspected sm_80",
                "sm_75 3.14.0 default inspected",
                "cpu:x86_64-v4 3.14.0 default verified cpu:x86_64-v2",
                "cpu 3.14.0 default verified cpu:x86_64",
                "cpu:aarch64 3.14.0 default inspected");
        List<Map<String, String>> requests = new ArrayList<>();
        List<String> answers = new ArrayList<>();
        for (String line : cases) {
            String[] words = line.split(" ", -1);
            List<String> fetch = List.of(
                    "fetch",
                    name,
                    "--chip",
                    words[0],
                    "--runtime",
                    words[1],
                    "--variant",
                    words[2],
                    "--accept",
                    words[3],
                    "-o",
                    "out",
                    "--json");
            String served = answer(service().run(fetch.toArray(String[]::new)));
            assertThat(served).as(line).startsWith(words.length > 4 ? words[4] + " " : "no fit");
            assertThat(answer(machine("java")
                            .run(Stream.concat(fetch.stream(), Stream.of("--from", "an export"))
                                    .toArray(String[]::new))))
                    .as(line)
                    .isEqualTo(served);
            requests.add(Map.of(
                    "model",
                    name,
                    "source",
                    "an export",
                    "chip",
                    words[0],
                    "runtime",
                    words[1],
                    "variant",
                    words[2],
                    "accept",
                    words[3]));
            answers.add(served);
        }
        assertThat(Python.run(machine("python"), PYTHON, Json.write(requests))
                        .exits(0)
                        .out()
                        .lines())
                .containsExactlyElementsOf(answers);
    }

    @Test
    void aRegistrysCopyIsFetchedLockedAndRunAndEachChipIsAPlainImage() throws Exception {
        Prerequisites.program("skopeo");
        String repository = servers.registryHost + "/team/models";
        assertThat(service()
                        .with("DOCKER_CONFIG", "/nowhere")
                        .run("export", name, "oci://" + repository)
                        .exits(4)
                        .err())
                .contains("needs a login");
        JsonNode first = export(name, "oci://" + repository);
        assertThat(first.get("bundles")).hasSize(8);
        assertThat(first.get("sentBytes").asLong()).as("the large file once").isBetween(6L << 20, 7L << 20);
        assertThat(export(name, "oci://" + repository).get("sentBytes").asLong())
                .as("only the index")
                .isLessThan(100_000);

        // skopeo compresses the layers on the way, and this copy has another tag.
        Cli skopeo = machine("skopeo")
                .with(
                        "REGISTRY_AUTH_FILE",
                        servers.dockerConfig().resolve("config.json").toString());
        skopeo.execute(
                        "skopeo",
                        "--insecure-policy",
                        "copy",
                        "--all",
                        "--src-tls-verify=false",
                        "docker://" + repository + ":" + name,
                        "oci:" + servers.site().resolve("copy") + ":renamed")
                .exits(0);
        Path helper = Files.writeString(
                Files.createDirectories(folder.resolve("bin")).resolve("docker-credential-test"),
                "#!/bin/sh\necho '" + Json.write(Map.of("Username", OciServers.USER, "Secret", OciServers.PASSWORD))
                        + "'\n");
        assertThat(helper.toFile().setExecutable(true)).isTrue();
        Files.writeString(
                folder.resolve("bin/config.json"),
                "\uFEFF" + Json.write(Map.of("credHelpers", Map.of(servers.registryHost, "test"))));
        Map<String, Cli> sources = Map.of(
                "http://" + servers.siteHost + "/copy/",
                machine("site"),
                "oci://" + repository,
                machine("registry")
                        .with("DOCKER_CONFIG", folder.resolve("bin").toString())
                        .with("PATH", folder.resolve("bin") + ":" + System.getenv("PATH")));
        sources.forEach((source, machine) -> {
            machine.run("lock", name, "--from", source).exits(0);
            assertThat(machine.run(
                                    "run",
                                    name,
                                    "--from",
                                    source,
                                    "--locked",
                                    "--chip",
                                    "cpu",
                                    "--input",
                                    "4xf32=1 2 3 4",
                                    "-o",
                                    "results",
                                    "--json")
                            .exits(0)
                            .json()
                            .at("/outputs/0/values"))
                    .map(JsonNode::asDouble)
                    .containsExactly(11.0, 22.0, 33.0, 44.0);
            assertThat(Python.run(machine, """
                    import sys, gfxkiln, numpy
                    bundle = gfxkiln.fetch(sys.argv[1], source=sys.argv[2], chip="cpu", lock_file="gfxkiln.lock")
                    print(gfxkiln.to_numpy(bundle.load()["add"].main(numpy.load("results/output0.npy"))))
                    """, name, source).exits(0).out()).contains("[21. 42. 63. 84.]");
        });

        skopeo.execute(
                        "skopeo",
                        "--insecure-policy",
                        "copy",
                        "--src-tls-verify=false",
                        "docker://" + repository + ":" + name + "--latest--cpu_x86_64",
                        "dir:image")
                .exits(0);
        Files.createDirectory(folder.resolve("mounted"));
        for (JsonNode layer : Json.MAPPER
                .readTree(folder.resolve("image/manifest.json").toFile())
                .get("layers")) {
            skopeo.execute(
                            "tar",
                            "-xf",
                            "image/" + layer.get("digest").asText().substring("sha256:".length()),
                            "-C",
                            "mounted")
                    .exits(0);
        }
        String open = "import gfxkiln; print(gfxkiln.open('mounted').load()['add'].main)";
        Python.run(machine("site"), open).exits(0);
        Files.writeString(folder.resolve("mounted/bias.safetensors"), "x", StandardOpenOption.APPEND);
        assertThat(Python.run(machine("site"), open).exits(1).err())
                .contains("bias.safetensors is missing, or is not the file that was signed");
    }

    @Test
    void aBrokenDownloadResumesWhetherOrNotTheServerKnowsRanges() throws Exception {
        export(name, servers.site().resolve("resumed").toString());
        byte[] half = Arrays.copyOf(Files.readAllBytes(shared.resolve(TinyModel.LARGE_FILE)), 3 << 20);
        for (String path : List.of("/resumed", "/no-ranges/resumed")) {
            String home = path.replace("/", "");
            for (String cache : List.of("/cache/blobs", "/cache/python/blobs")) {
                Files.write(
                        Files.createDirectories(folder.resolve(home + cache))
                                .resolve(Sha256.of(shared.resolve(TinyModel.LARGE_FILE)) + ".part"),
                        half);
            }
            assertThat(bothClients(machine(home), name, "http://" + servers.siteHost + path, 0))
                    .allMatch(said -> said.contains("cpu:x86_64"));
        }
        assertThat(servers.siteLog().lines().filter(line -> line.endsWith("bytes=" + (half.length + 512) + "-")))
                .map(line -> line.split(" ", -1)[1])
                .containsExactly("206", "206", "200", "200");
    }

    @Test
    void whatIsChangedOlderExpiredOrRevokedIsRefused() throws Exception {
        String own = name + "-revoked";
        Service.shared()
                .cli()
                .in(shared)
                .run("build", "--name", own, "--version", "1")
                .exits(0);
        export(own, "export");
        Cli shell = machine("shell");
        shell.execute("cp", "-r", "export", "old").exits(0);

        for (String content : List.of("gfxkiln-index.json", TinyModel.LARGE_FILE, "add.vmfb")) {
            shell.execute("sh", "-c", "rm -rf changed && cp -r export changed").exits(0);
            Path layer = Folders.files(folder.resolve("changed/blobs/sha256")).stream()
                    .filter(file -> startsWith(file, content))
                    .findFirst()
                    .orElseThrow();
            byte[] bytes = Files.readAllBytes(layer);
            bytes[bytes.length / 2] ^= 1;
            Files.write(layer, bytes);
            assertThat(bothClients(machine(content), own, "changed", 1))
                    .allMatch(said -> said.matches("(?s).*(changed or cut short|other bytes).*"));
        }
        assertThat(bothClients(machine("other key").with("GFXKILN_PUBLIC_KEY", "A".repeat(43) + "="), own, "export", 1))
                .allMatch(said -> said.contains("no valid signature"));

        bothClients(machine("pod"), own, "export", 0);
        export(own, "elsewhere");
        service().run("revoke", own + ":1", "--reason", "zeros").exits(0);
        assertThat(export(own, "export").at("/bundles/0/state").asText()).isEqualTo("revoked");
        assertThat(bothClients(machine("pod"), own, "export", 3)).allMatch(said -> said.contains("revoked: zeros"));
        assertThat(bothClients(machine("pod"), own, "old", 1))
                .allMatch(said -> said.contains("An older index may hide a revocation"));
        assertThat(bothClients(machine("pod"), own, "elsewhere", 3))
                .allMatch(said -> said.contains("heard so since the index"));
        machine("pod")
                .run("fetch", own, "--from", "export", "--chip", "cpu", "--offline", "-o", "out")
                .exits(3);
        assertThat(shell.execute(
                                "sh",
                                "-c",
                                "skopeo --insecure-policy copy oci:export:" + own
                                        + "--latest--cpu_x86_64 dir:image && cat image/*")
                        .exits(0)
                        .out())
                .contains("has been revoked");

        service().run("revoke", own + ":1", "--lift").exits(0);
        export(own, "export");
        bothClients(machine("pod"), own, "export", 0);
        Instant expires = Instant.parse(service()
                .run("export", own, "export", "--lifetime", "1s", "--json")
                .exits(0)
                .json()
                .get("expires")
                .asText());
        await().until(() -> Instant.now().isAfter(expires));
        assertThat(bothClients(machine("pod"), own, "export", 1)).allMatch(said -> said.contains("expired at"));
    }

    @Test
    void anIndexThatWasRewrittenWithAllItsDigestsIsRefusedByItsSignature() throws Exception {
        export(name, "export");
        ImageStore store = ImageStore.at("export", folder, Map.of());
        BundleIndex.Signed signed = ExportedModel.require(store, name).signedIndex();
        String payload = new String(Base64.getDecoder().decode(signed.envelope().payload()), UTF_8)
                .replace("\"held\"", "\"published\"");
        byte[] forged = Json.bytes(new BundleIndex.Signed(
                new Envelope(
                        signed.envelope().payloadType(),
                        Base64.getEncoder().encodeToString(payload.getBytes(UTF_8)),
                        signed.envelope().signatures()),
                signed.keys()));
        OciDocument model = store.tagged(name).orElseThrow();
        List<Descriptor> images = new ArrayList<>(model.manifests());
        images.set(
                0,
                new ImageWriter(store, note -> {})
                        .write(
                                List.of(new TarLayer(
                                        List.of(new Blob("gfxkiln-index.json", Sha256.of(forged), forged.length)))),
                                file -> new ByteArrayInputStream(forged),
                                "amd64",
                                Map.of())
                        .with(Map.of(), images.get(0).annotations()));
        store.put(OciDocument.index(images, model.annotations()), List.of(name));

        assertThat(bothClients(machine("pod"), name, "export", 1))
                .allMatch(said -> said.contains("no valid signature"));
        assertThat(service().run("export", name, "export").exits(2).err()).contains("did not sign", "--replace");
        service().run("export", name, "export", "--replace").exits(0);
        bothClients(machine("pod"), name, "file://" + folder.resolve("export"), 0);
    }

    @Test
    void badInputIsRefusedWithItsCause() throws Exception {
        assertThat(service()
                        .run("export", name, "out", "--chip", "gfx1100")
                        .exits(3)
                        .err())
                .contains("--accept inspected takes it");
        assertThat(service()
                        .run("export", name, "oci://me:secret@example.invalid/a")
                        .exits(2)
                        .err())
                .contains("no password")
                .doesNotContain("secret");
        assertThat(service()
                        .run("export", name, "https://example.invalid/a")
                        .exits(2)
                        .err())
                .contains("exporting to its folder");
        Files.writeString(folder.resolve("index.json"), "mine");
        assertThat(service().run("export", name, ".").exits(2).err()).contains("is in the way");
        export(name, "export");
        assertThat(machine("pod")
                        .run("fetch", name + "x", "--from", "export", "--chip", "cpu", "-o", "out")
                        .exits(3)
                        .err())
                .contains("Did you mean");
        assertThat(machine("pod")
                        .run("run", name, "--from", "export", "--chip", "cpu", "--input", "3xf32=1")
                        .exits(2)
                        .err())
                .contains("the function takes 4xf32");
    }

    /** What each said. The command must exit so, and Python must raise the matching error. */
    private List<String> bothClients(Cli machine, String model, String source, int exit) {
        Cli.Result command = machine.run(
                        "fetch",
                        model,
                        "--from",
                        source,
                        "--chip",
                        "cpu",
                        "--runtime",
                        TinyModel.RUNTIME,
                        "-o",
                        "out " + UUID.randomUUID())
                .exits(exit);
        String python = Python.run(
                        machine, PYTHON, Json.write(List.of(Map.of("model", model, "source", source, "chip", "cpu"))))
                .exits(0)
                .out();
        assertThat(python).startsWith(exit == 0 ? "cpu" : exit == 1 ? "IntegrityError" : "no fit");
        return List.of(command.out() + command.err(), python);
    }

    /** In the form of {@link #PYTHON}. */
    private static String answer(Cli.Result result) {
        JsonNode json = result.json();
        return result.exit() == 0
                ? json.get("chip").asText() + " " + json.get("runtime").asText() + " "
                        + json.get("variant").asText()
                : json.get("rejected")
                        .valueStream()
                        .map(one -> one.get("chip").asText() + " "
                                + one.get("reason").asText())
                        .sorted()
                        .collect(joining("', '", "no fit: ['", "']"));
    }

    private static boolean startsWith(Path file, String text) {
        return Uncheck.get(() -> new String(Files.readAllBytes(file), ISO_8859_1).startsWith(text));
    }

    private JsonNode export(String model, String destination) {
        return service()
                .run("export", model, destination, "--accept", "inspected", "--json")
                .exits(0)
                .json();
    }

    private Cli service() {
        return Service.shared()
                .cli()
                .in(folder)
                .with("GFXKILN_HOME", folder.resolve("exporter").toString())
                .with("DOCKER_CONFIG", servers.dockerConfig().toString());
    }

    /** It knows of no service. */
    private Cli machine(String home) {
        return Cli.offline(folder.resolve(home))
                .in(folder)
                .with("DOCKER_CONFIG", servers.dockerConfig().toString());
    }
}
