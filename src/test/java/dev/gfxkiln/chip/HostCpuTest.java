package dev.gfxkiln.chip;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HostCpuTest {
    private static final String V2 = "fpu cx16 lahf_lm pni popcnt sse4_1 sse4_2 ssse3";
    private static final String V3 = " abm avx avx2 bmi1 bmi2 f16c fma movbe xsave";
    private static final String V4 = " avx512bw avx512cd avx512dq avx512f avx512vl";

    @Test
    void aLevelNeedsEveryFlagOfItsOwnAndOfThoseBelow() {
        assertThat(Stream.of(
                                "fpu sse2",
                                V2,
                                V2 + V3,
                                V2 + V3 + V4,
                                V2 + V3 + " avx512f",
                                V2 + V3.replace("fma", "") + V4)
                        .map(flags -> HostCpu.levelOf(chip("cpu:x86_64"), List.of(flags.split(" ")))
                                .id()))
                .containsExactly(
                        "cpu:x86_64",
                        "cpu:x86_64-v2",
                        "cpu:x86_64-v3",
                        "cpu:x86_64-v4",
                        "cpu:x86_64-v3",
                        "cpu:x86_64-v2");
    }

    @Test
    void codeRunsOnItsLevelAndAbove() {
        assertThat(chip("cpu:x86_64").misfit(chip("cpu:x86_64-v4"))).isEmpty();
        assertThat(chip("cpu:X86-64-v3").misfit(chip("cpu:x86_64-v3"))).isEmpty();
        assertThat(chip("cpu:x86_64-v4").misfit(chip("cpu:x86_64-v3")))
                .contains("a later chip: built for cpu:x86_64-v4, not cpu:x86_64-v3");
        assertThat(chip("cpu:x86_64-v2").misfit(chip("cpu:aarch64"))).isPresent();
    }

    @Test
    void theCatalogueNeverTakesAServersCpuForTheCallers() {
        assertThatThrownBy(() -> chip("cpu:host")).hasMessageContaining("Only a client knows its own CPU");
    }

    private static Chip chip(String name) {
        return ChipCatalog.standard().parse(name);
    }
}
