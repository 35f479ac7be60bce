package dev.gfxkiln.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessRecordTest {
    @TempDir
    Path folder;

    private Process process;
    private Path file;

    @BeforeEach
    void startOneThatIgnoresTerm() throws IOException {
        process = new ProcessBuilder("sh", "-c", "trap '' TERM; echo; exec sleep 600").start();
        assertThat(process.getInputStream().read()).isEqualTo('\n');
        file = folder.resolve("part.pid");
        ProcessRecord.write(file, process.pid());
    }

    @AfterEach
    void end() {
        process.destroyForcibly();
    }

    @Test
    void aProcessThatIgnoresItsSignalIsKilled() throws Exception {
        ProcessRecord.living(file).orElseThrow().stop("TERM", Duration.ofMillis(100));

        assertThat(process.waitFor()).isEqualTo(128 + 9);
        assertThat(ProcessRecord.living(file)).isEmpty();
    }

    @Test
    void theSameIdWithAnotherStartOrBootIsAnotherProcess() throws IOException {
        String record = Files.readString(file);

        Files.writeString(file, record.replaceFirst("/(\\d+) ", "/1$1 "));
        assertThat(ProcessRecord.living(file)).isEmpty();

        Files.writeString(file, record.replaceFirst(" [0-9a-f-]{36}/", " " + new UUID(1, 2) + "/"));
        assertThat(ProcessRecord.living(file)).isEmpty();
    }

    @Test
    void aCopiedOrDamagedRecordNamesNothing() throws IOException {
        assertThat(ProcessRecord.living(Files.copy(file, folder.resolve("copy.pid"))))
                .isEmpty();
        assertThat(ProcessRecord.living(Files.writeString(file, ""))).isEmpty();
    }
}
