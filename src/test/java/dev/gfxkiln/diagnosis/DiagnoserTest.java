package dev.gfxkiln.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.document.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The logs under {@code failures/} are modelled on public bug reports, and their expected values are model-labelled. */
class DiagnoserTest {
    private static final Diagnoser DIAGNOSER = Diagnoser.withRules(List.of());

    private static String sample(String name) throws IOException {
        try (InputStream in = DiagnoserTest.class.getResourceAsStream("/failures/" + name + ".txt")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static Diagnosis diagnose(String log) {
        return DIAGNOSER.diagnose(log, Facts.NONE);
    }

    @ParameterizedTest
    @CsvFileSource(resources = "/failures/expected.tsv", delimiter = '\t', numLinesToSkip = 1)
    void explainsALogHoweverItWasSaved(String name, String cause, String owner, boolean elsewhere, String words)
            throws IOException {
        String log = sample(name);
        Diagnosis plain = diagnose(log);
        assertThat(List.of(plain.cause(), plain.owner().word(), plain.retryElsewhere()))
                .containsExactly(cause, owner, elsewhere);
        assertThat(plain.summary()).contains(words);
        assertThat(plain.excerpt()).hasSizeBetween(1, 12);

        for (String prefix : List.of(
                "2026-01-05T10:11:12.1234567Z ",
                "build\tCompile\t2026-01-05T10:11:12.12Z ",
                "E   ",
                "> ",
                "[10:11:12] ",
                "\033[1;31m")) {
            assertThat(diagnose(log.replaceAll("(?m)^", prefix))).as(prefix).isEqualTo(plain);
        }
        assertThat(diagnose(log.replace("\n", "\r\n\r\n").replace("error:", "\033[31merror:\033[0m")))
                .isEqualTo(plain);
        assertThat(diagnose(log.replace(' ', '\u00a0'))).isEqualTo(plain);
        for (var charset : List.of(UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
            assertThat(DIAGNOSER.diagnose(new ByteArrayInputStream(("\ufeff" + log).getBytes(charset)), Facts.NONE))
                    .isEqualTo(plain);
        }
        String traceback = """
            $ python run.py
            Traceback (most recent call last):
              File "run.py", line 3, in <module>
                raise MemoryError(text)
            """;
        for (String other :
                List.of(traceback + log, log.toUpperCase(Locale.ROOT), Json.write("a: warning: b\n" + log))) {
            assertThat(diagnose(other).cause()).as(other).isEqualTo(cause);
        }
    }

    @Test
    void namesTheOpAndItsPlace() throws IOException {
        Diagnosis onnx = diagnose(sample("failed_to_legalize").replace("model.mlir", "C:\\My Models\\model.mlir"));
        assertThat(onnx.op()).isEqualTo("onnx.Gather");
        assertThat(onnx.location()).isEqualTo("C:\\My Models\\model.mlir:3:12");
        assertThat(diagnose(sample("shared_memory")).op()).isEqualTo("linalg.conv_2d_nchw_fchw");
    }

    @ParameterizedTest
    @CsvSource({
        "gfx1100, gfx1103, wrong-chip, mismatch, true",
        "gfx90a:xnack+, gfx90a:sramecc+:xnack-, wrong-chip, mismatch, true",
        "gfx90a, gfx90a:sramecc+:xnack-, code-object-refused, compiler, false",
        "w7900, gfx1100, code-object-refused, compiler, false",
        "gfx1100, gfx1999, code-object-not-loaded, mismatch, false",
        "gfx1100, , code-object-not-loaded, mismatch, false"
    })
    void comparesTheChipsBeforeBlamingEither(
            String artifact, String device, String cause, String owner, boolean elsewhere) throws IOException {
        for (String name : List.of("no_binary_for_gpu", "shared_object_init_failed")) {
            Diagnosis diagnosis = DIAGNOSER.diagnose(sample(name), new Facts(1, false, artifact, device, null));
            assertThat(List.of(diagnosis.cause(), diagnosis.owner().word(), diagnosis.retryElsewhere()))
                    .containsExactly(cause, owner, elsewhere);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "137, false, , killed",
        "139, false, , compiler-crash",
        "139, false, gfx942, runtime-crash",
        "137, true, , timeout",
        "137, true, gfx942, device-hang",
        "7, false, , unknown",
        "0, false, , none"
    })
    void explainsASilentEnd(int exitCode, boolean timedOut, String device, String cause) {
        assertThat(DIAGNOSER
                        .diagnose("", new Facts(exitCode, timedOut, "gfx942", device, null))
                        .cause())
                .isEqualTo(cause);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "EXEC @main\n[SUCCESS] all function outputs matched their expected values.",
                "model.mlir:3:1: warning: failed to distribute; falling back\n  %0 = linalg.generic\n  ^",
                "model.mlir:3:1: remark: uses 9 bytes of shared memory; exceeded the limit of 8 bytes",
                "lib.py:4: UserWarning: HIP error: out of memory, retrying",
                "2026-01-05 10:11:12 WARNING hipErrorNoDevice, using the CPU",
                "  util.status.check_ok %c, \"HAL device `a` not found or unavailable\"",
                "max abs error: 0.001\n12 passed, 0 failed, 0 errors\nA skilled process killed the time"
            })
    void aWarningIsNotAFailure(String log) {
        assertThat(diagnose(log).owner()).isEqualTo(Owner.NONE);
    }

    @Test
    void anOperatorOfPytorchGetsNoAdviceAboutOnnx() {
        Diagnosis diagnosis =
                diagnose("m.mlir:3:8: error: failed to legalize operation 'torch.aten.upsample_bicubic2d.vec'");

        assertThat(diagnosis.summary()).contains("torch.aten.upsample_bicubic2d.vec");
        assertThat(diagnosis.advice()).contains(".pt2").doesNotContain("ONNX");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a.mlir:1:2: warning: odd\na.mlir:3:4: error: the moon is full",
                "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'the moon is full'",
                "Export failed:\nTraceback (most recent call last):\n  File \"a.py\"\nsky.exc.Unsupported: the moon is full",
                "runtime/moon.c:12: DATA_LOSS; the moon is full",
                "[ERROR] the moon is full"
            })
    void whatNoRuleKnowsIsUnknown(String log) {
        Diagnosis diagnosis = diagnose(log);
        assertThat(diagnosis.owner()).isEqualTo(Owner.UNKNOWN);
        assertThat(diagnosis.summary()).contains("the moon is full");
    }

    @Test
    void aDriversCrashIsNotTheCompilers() {
        assertThat(diagnose("rocdevice.cpp:9: Assertion `err == hipSuccess' failed.\nAborted (core dumped)")
                        .owner())
                .isEqualTo(Owner.UNKNOWN);
        assertThat(DIAGNOSER
                        .diagnose(
                                "LLVM ERROR: Cannot select: 0x1: f16", new Facts(134, false, "vulkan", "vulkan", null))
                        .cause())
                .isEqualTo("runtime-crash");
    }

    @Test
    void signaturesIgnorePathsAddressesAndNumbersAlone() throws IOException {
        String log = "/a/m.mlir:3:4: error: odd main_dispatch_7_conv at 0x7ffe10 in '/tmp/job 1/x' with %12";
        assertThat(diagnose("C:\\b\\n.mlir:31:41: error: odd main_dispatch_70_conv at 0xabc in 'D:\\y' with %3")
                        .signature())
                .isEqualTo(diagnose(log).signature())
                .isNotEqualTo(diagnose(log.replace("odd", "even")).signature());
        String legalize = sample("failed_to_legalize");
        assertThat(diagnose(legalize.replace("model.mlir:3", "/x/y.mlir:99")).signature())
                .isEqualTo(diagnose(legalize).signature())
                .isNotEqualTo(diagnose(legalize.replace("Gather", "Resize")).signature());
        String shared = sample("shared_memory");
        assertThat(diagnose(shared.replace("dispatch_29", "dispatch_3").replace("69792", "81920"))
                        .signature())
                .isEqualTo(diagnose(shared).signature());
        String target = sample("unknown_target");
        assertThat(diagnose(target.replace("gfx1102", "gfx1030")).signature())
                .isNotEqualTo(diagnose(target).signature());
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", " "})
    void findsTheCauseAtTheEndOfAHugeLog(String separator) throws IOException {
        byte[] megabyte = ("    %1 = arith.addf %a, %b : tensor<4xf32> loc(#l)" + separator)
                .repeat(21_000)
                .getBytes(UTF_8);
        List<InputStream> parts = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            parts.add(new ByteArrayInputStream(megabyte));
        }
        parts.add(new ByteArrayInputStream(sample("device_out_of_memory").getBytes(UTF_8)));
        Diagnosis diagnosis = DIAGNOSER.diagnose(new SequenceInputStream(Collections.enumeration(parts)), Facts.NONE);
        assertThat(diagnosis.cause()).isEqualTo("device-out-of-memory");
        assertThat(String.join("", diagnosis.excerpt()))
                .contains("hipErrorOutOfMemory")
                .hasSizeLessThan(1000);
    }

    @Test
    void everyBuiltInPhraseCanBeTheOneThatDecides() {
        for (Rule rule :
                DIAGNOSER.rules().stream().filter(rule -> rule.when().isEmpty()).toList()) {
            for (String phrase : rule.phrases()) {
                Diagnosis diagnosis =
                        diagnose(phrase.replaceAll("\\{[\\w.]+}|\\*", "x1").replace("^", "") + " end");
                assertThat(diagnosis.cause()).as(phrase).isEqualTo(rule.cause());
                assertThat(diagnosis.summary() + diagnosis.advice())
                        .as(phrase)
                        .doesNotContain("{", "[")
                        .doesNotContainPattern("\\?[ .,]");
            }
        }
    }

    @Test
    void survivesDamagedLogs() throws IOException {
        Random random = new Random(7);
        for (String name :
                List.of("crash_stack_dump", "failed_to_legalize", "shared_memory", "wrong_numerics", "unknown_flag")) {
            for (int round = 0; round < 200; round++) {
                byte[] log = sample(name).getBytes(UTF_8);
                for (int i = 0; i < 6; i++) {
                    log[random.nextInt(log.length)] = (byte) random.nextInt(256);
                }
                Diagnosis diagnosis =
                        DIAGNOSER.diagnose(new ByteArrayInputStream(log, 0, random.nextInt(log.length)), Facts.NONE);
                assertThat(diagnosis.summary() + diagnosis.excerpt()).doesNotContain("\0", "\033");
            }
        }
    }

    @Test
    void anOperatorsRulesComeFirst(@TempDir Path folder) throws IOException {
        String rules = """
            formatVersion: 1
            rules:
              - cause: scratch-full
                owner: node
                phrases: ["/scratch/{user}/*No space left"]
                summary: "{user}'s scratch is full[ on {deviceChip}]."
                advice: Run the sweeper.
            """;
        Path file = Files.writeString(folder.resolve("rules.yaml"), rules);
        Diagnosis diagnosis =
                Diagnoser.withRules(List.of(file)).diagnose("/scratch/$1/a: No space left on device", Facts.NONE);
        assertThat(diagnosis.summary()).isEqualTo("$1's scratch is full.");
        assertThat(diagnosis.retryElsewhere()).isTrue();

        Files.writeString(file, rules.replace("{user}'s", "{usr}'s"));
        assertThatThrownBy(() -> Diagnoser.withRules(List.of(file)))
                .hasMessageContainingAll("rules.yaml", "{usr}", "Did you mean 'user'");
        Files.writeString(file, rules.replace("/scratch/{user}/*No space left", "a{user}b"));
        assertThatThrownBy(() -> Diagnoser.withRules(List.of(file))).hasMessageContaining("would match too much");
    }
}
