package dev.gfxkiln.profile;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.testing.Iree;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlagFileTest {
    private static final String PIPELINE =
            "--iree-preprocessing-pass-pipeline=builtin.module(cse, util.func(canonicalize))";
    private static final String SPEC = "--iree-codegen-tuning-spec-path=C:\\My Specs\\a.mlir";
    private static final List<String> FLAGS = List.of("--iree-opt-level=O3", PIPELINE, SPEC);

    static Stream<String> sameFlags() {
        String quoted = "--iree-opt-level=O3 '" + PIPELINE + "' \"" + SPEC + "\"";
        return Stream.of(
                "iree-compile model.mlir " + quoted + " -o out.vmfb",
                "me@box:~/work$ /opt/iree/bin/iree-compile \\\r\n  --iree-opt-level=O3 \\  \r\n  '" + PIPELINE
                        + "' \\\r\n  '" + SPEC + "' \\\r\n model.mlir > out.vmfb 2>&1\r\n",
                "PS C:\\work> & \"C:\\Program Files\\iree-compile.exe\" .\\m.mlir `\n " + quoted + " `\n -o .\\m.vmfb",
                "C:\\work>iree-compile.exe m.mlir ^\n " + quoted,
                "# iree-compile " + quoted,
                "Here's what I ran (it's slow):\n\n```bash\n$ IREE_X=1 iree-compile - " + quoted + " | tee log\n```\n",
                "Invoked with:\n"
                        + " iree-compile /venv/iree-compile - --iree-llvmcpu-embedded-linker-path=/venv/iree-lld"
                        + " --iree-opt-level=O3 "
                        + PIPELINE + " '" + SPEC + "' -o=x.vmfb",
                "iree-compile -iree-opt-level O3 " + PIPELINE.replace("=b", "=\"b") + "\" "
                        + SPEC.replace("path=", "path \"") + "\" m.mlir",
                "iree-compile \u2014iree-opt-level=O3\u00a0\u201c" + PIPELINE + "\u201d \u2018" + SPEC + "\u2019",
                "[INFO] flags: ['--iree-opt-level=O3', '" + PIPELINE + "', '" + SPEC.replace("\\", "\\\\") + "']",
                "flags = [\n  \"--iree-opt-level=O3\",  # fast\n  '" + PIPELINE + "',\n  r'" + SPEC + "',\n]\n",
                "Command '['iree-compile', 'm.mlir', '--iree-opt-level', 'O3', '" + PIPELINE + "', '" + SPEC
                        + "']' returned 1",
                "Flags\n\n--iree-opt-level=O3\n# --iree-opt-level=O1\n" + PIPELINE + "\n" + SPEC + "\n",
                "all\n--iree-opt-level=O3\n" + PIPELINE + "\n" + SPEC + "\nclip\n");
    }

    @ParameterizedTest
    @MethodSource("sameFlags")
    void readsEveryFormAlike(String text) {
        FlagFile file = read(text);
        assertThat(file.flags()).isEqualTo(FLAGS);
        assertThat(file.sections()).isEmpty();
    }

    @Test
    void notesAllThatItLeavesOut() {
        assertThat(read("iree-compile m.mlir --iree-hip-bc-dir=/opt/bc --iree-opt-const-eval -o m.vmfb && ls")
                        .notes())
                .containsExactly(
                        "f: m.mlir is left out: gfxkiln names the input.",
                        "f: --iree-hip-bc-dir=/opt/bc is left out: the toolchain brings its own.",
                        "f: -o m.vmfb is left out: gfxkiln names the output.",
                        "f: '&& ls' is left out: it is for the shell.");
    }

    @Test
    void keepsAFlagfilesSectionsApart() {
        FlagFile file = read("ALL\r\n--iree-a\r\n\r\nclip\r\nUnet \r\n--iree-b\r\nvae\r\n--iree-c\r\nall\r\n--iree-d");
        assertThat(file.flags()).containsExactly("--iree-a", "--iree-d");
        assertThat(file.sections()).isEqualTo(Map.of("unet", List.of("--iree-b"), "vae", List.of("--iree-c")));
        assertThat(read("unet\n--iree-b").sections()).containsOnlyKeys("unet");
        assertThat(FlagFile.isFor("vae", "VAE_decode")).isTrue();
        assertThat(FlagFile.isFor("vae", "unet")).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        ~~                                        | no flag was found
        just words                                | no flag was found
        ['--iree-a', '--iree-b                    | cut off
        iree-compile '--iree-a=b                  | never closed
        --iree-a=builtin.module(cse               | never closed
        iree-compile @more.txt                    | another file of flags
        iree-compile --iree-a\\niree-compile --iree-b | more than one
        iree-compile --iree-a && iree-compile --iree-b | more than one
        """)
    void saysWhyNot(String text, String reason) {
        assertThatThrownBy(() -> read(text.replace("\\n", "\n")))
                .isInstanceOf(Failure.class)
                .hasMessageStartingWith("f: ")
                .hasMessageContaining(reason);
    }

    @Test
    void noTextEndsInAnythingButFlagsOrARefusal() {
        List<String> pieces = List.of(
                "--iree-a",
                "=",
                "'",
                "\"",
                "[",
                "]",
                "(",
                ")",
                "{",
                "}",
                "\\",
                "\n",
                " ",
                ",",
                "#",
                "-o",
                "-",
                "all",
                "iree-compile",
                "builtin.module(",
                "@",
                "r");
        Random random = new Random(11);
        for (int i = 0; i < 5000; i++) {
            String text = random.ints(random.nextInt(14), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(joining());
            for (Throwable thrown : Arrays.asList(
                    catchThrowable(() -> read(text).flags().forEach(Argument::parse)),
                    catchThrowable(() -> Pipeline.parse(text)))) {
                assertThat(thrown == null || thrown instanceof Failure)
                        .as("%s from %s", thrown, text)
                        .isTrue();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "/", " ", "'a ", "x\n", "[", "['a']", "(", "--iree-a ", "a ", "\\", "#", "[ "})
    void aFileAtTheLimitEndsInARefusal(String piece) {
        assertThatThrownBy(() -> read(piece.repeat(FlagFile.MAX_BYTES / piece.length())))
                .isInstanceOf(Failure.class);
    }

    private static FlagFile read(String text) {
        return FlagFile.read(text, "f", FlagRules.standard());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "iree-compile m.mlir --iree-hip-target=$(rocm_agent_enumerator | sed -n '1 p') --iree-opt-level=O3",
                "iree-compile m.mlir --iree-hip-target=`amdgpu-arch | head -1` --iree-opt-level=O3",
                "iree-compile m.mlir --iree-hip-target=${CHIP} --iree-opt-level=O3 --mlir-print-ir-after-all",
                "iree-compile m.mlir --iree-hip-target \"$CHIP\" --iree-opt-level=O3 --iree-hal-dump-executable-files-to out/x",
                "iree-compile.exe m.mlir --iree-hip-target=%CHIP% --iree-opt-level=O3",
                "flags = [f\"--iree-hip-target={chip}\", f'--iree-opt-level=O3']",
                "flags.append(f\"--iree-hip-target={args.chip}\")\n    f\"--iree-opt-level=O3\",",
                "Run `iree-compile m.mlir --iree-opt-level=O3`"
            })
    void aTargetFromAVariableAndDebuggingFlagsAreLeftOut(String text) {
        assertThat(read(text).flags()).containsExactly("--iree-opt-level=O3");
    }

    @Test
    void anyOtherValueFromAVariableIsRefused() {
        assertThatThrownBy(() -> read("[f'--iree-opt-level={level}']"))
                .hasMessageContaining("takes its value from a variable");
    }

    @ParameterizedTest
    @CsvSource({
        "fusilli_conv_flags, gfx942, 8",
        "sdxl_clip_2024_with_dumps, gfx1100, 10",
        "vulkan_triple_780m, vulkan:gfx1030, 1"
    })
    void commandsFromTheFieldResolve(String name, String chip, int kept) {
        List<String> flags =
                read(Resolving.resource("/commands/" + name + ".txt")).flags();

        assertThat(Resolving.request(chip, Iree.DEFAULT, flags.toArray(String[]::new))
                        .from("request"))
                .hasSize(kept);
    }

    @Test
    void aTripleOfAnotherFamilyContradictsTheChip() {
        assertThatThrownBy(() -> Resolving.request(
                        "vulkan:gfx1103", Iree.DEFAULT, "--iree-vulkan-target-triple=rdna2-unknown-windows"))
                .hasMessageContaining("rdna2-unknown-windows contradicts the chip vulkan:gfx1103");
    }
}
