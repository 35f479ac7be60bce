package dev.gfxkiln.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemediesTest {
    private static final String REDUCTION = "--iree-codegen-llvmgpu-use-reduction-vector-distribution";

    @Test
    void aFlagThatSomebodySetIsNeverOverridden() {
        assertThat(flags("distribution", "gfx1100", "3.9.0")).containsExactly(REDUCTION + "=false");
        assertThat(flags("distribution", "gfx1100", "3.9.0", new Flag(REDUCTION + "=true", "request")))
                .isEmpty();
        assertThat(flags("distribution", "gfx1030", "3.1.0")).isEmpty();
        assertThat(flags("model-syntax", "gfx1100", "3.14.0")).isEmpty();
    }

    @Test
    void whatACpuLevelBroughtCanBeTakenBack() {
        Flag tiling = new Flag("--iree-opt-data-tiling", ProfileChain.CPU_LEVELS + " (base)");

        assertThat(flags("code-generation", "cpu:x86_64-v3", "3.14.0", tiling))
                .containsExactly("--iree-opt-data-tiling=false");
        assertThat(AddedFlags.apply(List.of(tiling), List.of("--iree-opt-data-tiling=false"), "repair"))
                .containsExactly(new Flag("--iree-opt-data-tiling=false", "repair"));
        assertThat(flags("code-generation", "cpu:x86_64-v3", "3.14.0", new Flag(tiling.flag(), "request")))
                .isEmpty();
    }

    @Test
    void anOperatorsComeFirst(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("my remedies.yaml"),
                "\ufeffRemedies:\r\n\r\n- {flag: --iree-opt-level=O2, causes: distribution, why: Ours.}\r\n");

        assertThat(Remedies.shipped()
                        .after(file)
                        .against("distribution", Resolving.subject("gfx1100", "m", "3.9.0"), List.of(), () -> false))
                .map(Remedy::flag)
                .containsExactly("--iree-opt-level=O2", REDUCTION + "=false");
    }

    @ParameterizedTest
    @CsvSource({
        "--iree-input-demote-f32-to-f16, lowers the precision",
        "--iree-rocm-target=gfx942, chooses a target",
        "--iree-load-plugin=x, not on the allow-list"
    })
    void oneThatChangesTheRequestIsRefused(String flag, String words, @TempDir Path folder) throws IOException {
        Path file =
                Files.writeString(folder.resolve("r.yaml"), "remedies: [{flag: " + flag + ", causes: [x], why: y}]");

        assertThatThrownBy(() -> Remedies.shipped().after(file)).hasMessageContainingAll("r.yaml", words);
    }

    @Test
    void eachShippedFlagExistsWhereItApplies() {
        for (String version : List.of("3.14.0", "3.9.0", "3.1.0")) {
            for (Remedy remedy : Remedies.shipped().remedies()) {
                if (Stream.of("gfx1100", "cpu")
                        .anyMatch(chip -> remedy.suits(Resolving.subject(chip, "m", version), List.of()))) {
                    assertThat(Resolving.request("gfx1100", version, remedy.flag())
                                    .from("request"))
                            .containsExactly(remedy.flag());
                }
            }
        }
    }

    private static List<String> flags(String cause, String chip, String version, Flag... present) {
        return Remedies.shipped()
                .against(cause, Resolving.subject(chip, "m", version), List.of(present), () -> false)
                .stream()
                .map(Remedy::flag)
                .toList();
    }
}
