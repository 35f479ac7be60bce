package dev.gfxkiln.validation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.testing.Cli;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Prerequisites;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** AMD's own libraries, from the conda environment that GFXKILN_TEST_ROCM names. They need no GPU. */
class RocmTest {
    @TempDir
    Path folder;

    private Path rocm;

    @BeforeEach
    void findRocm() {
        rocm = Path.of(System.getenv().getOrDefault("GFXKILN_TEST_ROCM", "")).toAbsolutePath();
        Prerequisites.require(
                Files.exists(rocm.resolve("lib/libamdhip64.so")),
                "GFXKILN_TEST_ROCM, a folder with conda-forge's hip-runtime-amd and rocm-comgr");
    }

    @Test
    void doctorSaysThatTheRealLibraryHasNoDevice() {
        assumeFalse(Files.exists(Path.of("/dev/kfd")), "this machine has an AMD GPU");
        Cli.Result result = Cli.offline(folder)
                .with("LD_LIBRARY_PATH", rocm.resolve("lib").toString())
                .run(
                        "doctor",
                        "--driver",
                        "hip",
                        "--iree",
                        Iree.toolchain(Iree.DEFAULT).root().toString(),
                        "--pass-env",
                        "LD_LIBRARY_PATH",
                        "--mount",
                        rocm.toString())
                .exits(1);

        assertThat(result.out())
                .contains(
                        "FAILED: no-device",
                        "The HIP library works, but found no device: there is no /dev/kfd.",
                        "amdgpu kernel driver");
    }

    @Test
    void theFitRuleAgreesWithComgrOnEveryPair() {
        String table = Cli.offline(folder)
                .execute(
                        "python3",
                        Path.of("src/test/resources/validation/comgr_fit.py")
                                .toAbsolutePath()
                                .toString(),
                        rocm.resolve("lib/libamd_comgr.so").toString())
                .exits(0)
                .out();
        Map<String, Chip> chips = new HashMap<>();
        List<String> disagreements = new ArrayList<>();
        int fits = 0;
        for (String line : table.lines().toList()) {
            String[] row = line.split(" ");
            Chip code = chips.computeIfAbsent(row[0], RocmTest::chip);
            Chip device = chips.computeIfAbsent(row[1], RocmTest::chip);
            boolean comgr = row[2].equals("fits");
            fits += comgr ? 1 : 0;
            // This comgr knows the generic targets by name only. Their members are the HIP runtime's to add.
            boolean member = ChipCatalog.standard()
                    .processor(code.processor())
                    .filter(generic -> generic.members().contains(device.processor()))
                    .isPresent();
            if (!member && code.misfit(device).isEmpty() != comgr) {
                disagreements.add(line);
            }
        }
        assertThat(disagreements).isEmpty();
        assertThat(chips).containsKeys("gfx1100", "gfx90a:sramecc+:xnack-", "gfx11-generic");
        assertThat(fits).isBetween(chips.size(), (int) table.lines().count() / 10);
    }

    /** Not through the catalogue, which leaves out chips that no IREE builds. */
    private static Chip chip(String target) {
        List<String> parts = List.of(target.split(":"));
        return new Chip(Backend.HIP, parts.get(0), parts.subList(1, parts.size()), null);
    }
}
