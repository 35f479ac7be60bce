package dev.gfxkiln.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.client.FetchedBundle;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.provenance.SigningKeys;
import dev.gfxkiln.provenance.Statements;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.validation.Models;
import dev.gfxkiln.validation.StandInHip;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerifyCommandTest {
    @TempDir
    Path home;

    @Test
    void verifiesWithTheRuntimeOnPathAndNoServer() throws IOException {
        Path bundle = bundle(Models.job(Models.SCALED, "cpu", Models.scale(), Models.rightForScaled(3)));
        Cli cli = Cli.offline(home)
                .with(
                        "PATH",
                        Iree.toolchain(Iree.DEFAULT).runModule().getParent().toString());
        JsonNode report = cli.run("verify", bundle.toString(), "--json", "--accept", "verified")
                .exits(0)
                .json();

        assertThat(report.path("level").asText()).isEqualTo("verified");
        assertThat(report.at("/device/driver").asText()).isEqualTo("local-task");
        assertThat(report.at("/modules/0/evidence/checks/0/runs").asInt()).isEqualTo(3);
        assertThat(report.path("notes")).isEmpty();
        assertThat(home.resolve("local")).doesNotExist();
    }

    @Test
    void theServersWordIsNotTakenForThisMachines() throws IOException {
        Path wrong = bundle(Models.job(
                Models.SCALED, "cpu", Models.scale(), Models.check("main", 1, List.of("4xf32=1"), "4xf32=2 3 4 6")));
        assertThat(verify(wrong, Iree.DEFAULT)
                        .exits(1)
                        .json()
                        .at("/diagnosis/cause")
                        .asText())
                .isEqualTo("wrong-numbers");

        Path unchecked = bundle(Models.job(Models.SCALED, "cpu", Models.scale()));
        assertThat(verify(unchecked, Iree.DEFAULT, "--accept", "verified")
                        .exits(3)
                        .json()
                        .path("level")
                        .asText())
                .isEqualTo("loaded");
    }

    @Test
    void anEmulatorRaisesNoLevelAndAnotherRuntimeIsAMismatch() throws IOException {
        Path bundle = bundle(Models.job(Models.SCALED, "cpu", Models.scale(), Models.rightForScaled(1)));

        JsonNode emulated =
                verify(bundle, Iree.DEFAULT, "--emulator", "env").exits(3).json();
        assertThat(emulated.path("level").asText()).isEqualTo("inspected");
        assertThat(emulated.at("/modules/0/evidence/device/kind").asText()).isEqualTo("emulated");

        JsonNode old = verify(bundle, "3.1.0").exits(3).json();
        assertThat(old.at("/diagnosis/owner").asText()).isEqualTo("mismatch");
        assertThat(old.at("/notes/0").asText()).contains(Iree.DEFAULT, "3.1.0");
    }

    @Test
    void aGpuBundleIsNeverRunOnAnythingElse() throws Exception {
        Path bundle = bundle(Models.job(Models.SCALED, "gfx1100", Models.scale()));
        JsonNode none = verify(bundle, Iree.DEFAULT, "--pass-env", "IREE_HIP_DYLIB_PATH=" + home)
                .exits(3)
                .json();
        assertThat(none.at("/diagnosis/cause").asText()).isEqualTo("library-missing");
        assertThat(none.get("level").isNull()).isTrue();

        List<String> arguments =
                new ArrayList<>(List.of("--mount", StandInHip.folder().toString()));
        StandInHip.environment("gfx1101")
                .forEach((name, value) -> Collections.addAll(arguments, "--pass-env", name + "=" + value));
        JsonNode other = verify(bundle, Iree.DEFAULT, arguments.toArray(String[]::new))
                .exits(3)
                .json();
        assertThat(other.at("/diagnosis/owner").asText()).isEqualTo("mismatch");
        assertThat(other.path("error").asText()).contains("built for gfx1100, not gfx1101");
    }

    private Cli.Result verify(Path bundle, String runtime, String... more) {
        Stream<String> fixed = Stream.of(
                "verify",
                bundle.toString(),
                "--json",
                "--iree",
                Iree.toolchain(runtime).root().toString());
        return Cli.offline(home).run(Stream.concat(fixed, Stream.of(more)).toArray(String[]::new));
    }

    /** A folder as fetch writes it, signed as verified whatever its checks would say. */
    private Path bundle(Job.Validate job) throws IOException {
        Job.Compile compile = job.compile();
        Chip chip = ChipCatalog.standard().parse(compile.chip());
        Manifest.Entry module = new Manifest.Entry(
                "model", job.vmfb(), job.weights(), compile.source(), compile.flags(), List.of(), Map.of(), Map.of());
        Manifest manifest = new Manifest(
                Manifest.FORMAT_VERSION,
                "scaled",
                "1",
                "default",
                chip.id(),
                chip.backend().word(),
                chip.processor(),
                List.of(),
                Iree.DEFAULT,
                compile.toolchain().digest(),
                Iree.DEFAULT,
                List.of(module),
                List.of());
        Path folder = Files.createTempDirectory(home, "a bundle");
        for (Blob blob : manifest.contents()) {
            Files.copy(Iree.file(blob), folder.resolve(blob.name()));
        }
        String digest = Sha256.of(Files.writeString(folder.resolve(Manifest.FILE), Json.write(manifest)));
        Path pem = home.resolve(digest + ".pem");
        if (!Files.exists(pem)) {
            SigningKeys.generate(pem);
        }
        SigningKeys keys = SigningKeys.load(List.of(pem));
        BundleProof proof = new BundleProof(
                TargetState.PUBLISHED,
                Level.VERIFIED,
                List.of(new BundleProof.Entry(
                        "model", Level.VERIFIED, job.checks(), job.skipFunctions(), List.of(), null)));
        List<Envelope> signed = List.of(
                keys.sign(
                        Statements.provenance(manifest, digest, null, "build", List.of("worker"), true, Instant.EPOCH)),
                keys.sign(Statements.validation(manifest, digest, proof)));
        Files.writeString(
                folder.resolve(Manifest.ATTESTATIONS_FILE),
                Json.write(new FetchedBundle.Attestations(
                        1, List.of(keys.publicKeys().get(0).publicKey()), signed)));
        return folder;
    }
}
