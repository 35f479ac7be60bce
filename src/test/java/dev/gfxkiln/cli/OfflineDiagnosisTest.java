package dev.gfxkiln.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OfflineDiagnosisTest {
    @TempDir
    Path folder;

    private Cli cli() {
        return Cli.offline(folder).in(folder);
    }

    @Test
    void diagnosesStandardInputWithTheChipsThatItIsTold() {
        JsonNode diagnosis = cli().reading("HIP driver error 'hipErrorNoBinaryForGpu' (209)")
                .run("diagnose", "-", "--artifact-chip", "GFX1100", "--device-chip", "gfx1103", "--json")
                .exits(0)
                .json();
        assertThat(diagnosis.get("owner").asText()).isEqualTo("mismatch");
        assertThat(diagnosis.get("advice").asText()).contains("gfx1103");
        assertThat(diagnosis.get("retryElsewhere").asBoolean()).isTrue();
    }

    @Test
    void detectsFromAFileAndExitsThreeWhenUnsure() throws IOException {
        Files.writeString(folder.resolve("my report.txt"), "gfx1036\r\ngfx90a:xnack-\r\n");
        JsonNode detection = cli().run("detect", "--report", "my report.txt", "--json")
                .exits(0)
                .json();
        assertThat(detection.get("preferred").asInt()).isEqualTo(1);
        assertThat(detection.at("/devices/1/chip").asText()).isEqualTo("gfx90a");
        assertThat(detection.at("/devices/1/features/0").asText()).isEqualTo("xnack-");

        JsonNode unsure = cli().reading("AMD Radeon Graphics")
                .run("detect", "--report", "-", "--json")
                .exits(3)
                .json();
        assertThat(unsure.get("problem").asText()).contains("does not tell the chip");
    }

    @Test
    void namesAFileThatItCannotRead() {
        assertThat(cli().run("diagnose", "absent.log").exits(2).err()).contains("absent.log does not exist");
        assertThat(cli().run("detect", "--report", ".").exits(2).err()).contains("is a folder");
    }
}
