package dev.gfxkiln.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.chip.Processor;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.toolchain.ToolchainPins;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShippedProfilesTest {
    private static final String MODEL = Resolving.resource("small.mlir");
    private static final String MATMUL = """
        func.func @main(%a: tensor<32x32xTYPE>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
          %0 = linalg.matmul ins(%a, %a : tensor<32x32xTYPE>, tensor<32x32xTYPE>)
                             outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
          return %0 : tensor<32x32xf32>
        }
        """;
    private static final BuildTable TABLE = BuildTable.standard();
    private static final List<String> ONE_OF_EACH_FAMILY = List.of(
            "gfx803",
            "gfx906",
            "gfx908",
            "gfx90a",
            "gfx942",
            "gfx950",
            "gfx1010",
            "gfx1030",
            "gfx1100",
            "gfx1151",
            "gfx1201",
            "gfx1250",
            "sm_80",
            "vulkan",
            "vulkan:gfx1030",
            "cpu:x86_64");

    @TempDir
    Path scratch;

    @Test
    void everyProfileCompilesForEachFamilyOnEachToolchainThatItClaims() {
        Map<List<Object>, Runnable> compiles = new LinkedHashMap<>();
        for (String name : ShippedProfiles.NAMES) {
            ProfileChain profile = Resolving.shipped(name);
            for (String chip : ONE_OF_EACH_FAMILY) {
                for (String version : TABLE.builders(ChipCatalog.standard().parse(chip))) {
                    for (String module : profile.claims(version)
                            ? List.of("main", "clip", "unet", "vae_decode")
                            : List.<String>of()) {
                        FlagSubject subject = Resolving.subject(chip, module, version);
                        Resolving.Outcome outcome = Resolving.resolve(profile, subject, List.of());
                        assertThat(outcome.notes().warnings())
                                .as("%s on %s", name, subject)
                                .noneMatch(note -> note.contains("left out"));
                        // The convolution doubles the time, and only a pipeline cares about it.
                        String model = outcome.arguments().toString().contains(Pipeline.FLAG)
                                ? MODEL
                                : MATMUL.replace(
                                        "TYPE", chip.equals("vulkan") && !version.equals("3.14.0") ? "f32" : "f16");
                        compiles.putIfAbsent(
                                List.of(version, outcome.arguments()),
                                () -> assertCompiles(name, model, subject, outcome));
                    }
                }
            }
        }
        assertThat(compiles).hasSizeGreaterThan(100);
        assertThat(List.copyOf(compiles.values()).parallelStream()
                        .map(compile -> catchThrowable(compile::run))
                        .filter(Objects::nonNull)
                        .map(Throwable::getMessage))
                .isEmpty();
    }

    @Test
    void theFamiliesAboveAreAllThatAreBuilt() {
        assertThat(ONE_OF_EACH_FAMILY.stream()
                        .map(chip -> Resolving.subject(chip, "", "").family()))
                .containsAll(ChipCatalog.standard().processors().stream()
                        .filter(processor -> processor.backend() == Backend.HIP)
                        .map(Processor::family)
                        .toList());
    }

    @ParameterizedTest
    @CsvSource({
        "gfx900, 20240410.859", "gfx906, 20240410.859", "gfx908, 3.14.0", "gfx90a, 3.14.0", "gfx942, 3.14.0",
                "gfx950, 3.14.0",
        "gfx1010, 3.1.0", "gfx1030, 3.1.0", "gfx1100, 3.14.0", "gfx1101, 3.14.0", "gfx1102, 3.1.0", "gfx1103, 3.14.0",
        "gfx1150, 3.14.0", "gfx1151, 3.14.0", "gfx1200, 3.14.0", "gfx1201, 3.14.0", "gfx90a:sramecc+:xnack-, 3.14.0",
                "w7900, 3.14.0"
    })
    void eachChipBuildsWithTheToolchainChosenForIt(String chip, String expected) throws IOException {
        Notes notes = new Notes();
        ToolchainChoice choice =
                new ToolchainChoice(TABLE, "3.14.0", List.of(), (version, asked) -> fail("probed " + version));
        FlagSubject subject = Resolving.subject(
                chip,
                "main",
                choice.choose(ChipCatalog.standard().parse(chip), Resolving.shipped("default"), null, notes));

        assertThat(subject.toolchain()).isEqualTo(expected);
        assertThat(notes.warnings().toString().contains("only in the IREE " + expected + " runtime"))
                .isEqualTo(!expected.equals("3.14.0"));
        Vmfb vmfb = Resolving.compile(
                MATMUL.replace("TYPE", "f16"),
                subject,
                Resolving.request(chip, expected).resolved(),
                scratch);
        assertThat(vmfb.notBuiltFor(subject.chip())).isEmpty();
        assertThat(vmfb.kernels()).isNotEmpty();
    }

    /** 20240410.859, from before these flags, takes their translation but then finds no layout for this model. */
    @ParameterizedTest
    @ValueSource(strings = {"3.14.0", "3.9.0", "3.1.0", "20240621.931"})
    void sharkStudiosFlagsCompileFromTheirOwnReleaseOn(String version) throws IOException {
        FlagFile file = FlagFile.read(Resolving.resource("shark-studio-2024.txt"), "shark.txt", FlagRules.standard());
        Resolving.Outcome outcome =
                Resolving.request("gfx1100", version, file.flags().toArray(String[]::new));

        assertThat(file.flags()).hasSize(16).allSatisfy(flag -> {
            String name = Argument.parse(flag).name();
            assertThat(outcome.arguments().contains(flag)
                            || outcome.notes()
                                    .all()
                                    .toString()
                                    .contains(name.equals(Pipeline.FLAG) ? "The pass" : flag))
                    .as("%s is passed on or noted", flag)
                    .isTrue();
        });
        assertThat(Resolving.compile(MODEL, Resolving.subject("gfx1100", "main", version), outcome.resolved(), scratch)
                        .chips())
                .containsExactly("gfx1100");
    }

    @Test
    void shark2024HasThoseFlagsButTheLibrary() {
        List<String> logged = FlagFile.read(
                        Resolving.resource("shark-studio-2024.txt"), "shark.txt", FlagRules.standard())
                .flags();
        assertThat(Resolving.resolve(
                                Resolving.shipped("shark-2024"),
                                Resolving.subject("gfx1100", "unet", "20240621.931"),
                                List.of())
                        .arguments())
                .containsExactlyInAnyOrderElementsOf(logged.subList(0, logged.size() - 1));
    }

    @ParameterizedTest
    @CsvSource({
        "w7900, wmma-gfx11.mlir",
        "gfx1151, wmma-gfx11.mlir",
        "gfx1201, wmma-gfx12.mlir",
        "gfx90a, mfma.mlir",
        "gfx950, mfma.mlir"
    })
    void tunedPicksTheSpecOfTheChipsMatrixUnit(String chip, String name) throws IOException {
        FlagSubject subject = Resolving.subject(chip, "main", "3.14.0");
        List<Blob> specs = Resolving.resolve(Resolving.shipped("tuned"), subject, List.of())
                .resolved()
                .attachments();

        assertThat(specs).extracting(Blob::name).containsExactly(name);
        Set<String> prefixes = SpecIntrinsics.prefixes(specs.get(0), Files.readString(Iree.file(specs.get(0))));
        SpecIntrinsics.check(specs.get(0), prefixes, subject);
        for (String other : List.of("gfx1100", "gfx1200", "gfx942", "gfx1030", "cpu")) {
            FlagSubject elsewhere = Resolving.subject(other, "main", "3.14.0");
            if (elsewhere.matrix() != subject.matrix()) {
                assertThatThrownBy(() -> SpecIntrinsics.check(specs.get(0), prefixes, elsewhere))
                        .hasMessageContaining(name + " is written for");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"gfx1100, 3.9.0", "gfx1250, 3.14.0", "cpu, 3.14.0"})
    void tunedSaysWhereItHasNoSpec(String chip, String version) {
        Resolving.Outcome outcome =
                Resolving.resolve(Resolving.shipped("tuned"), Resolving.subject(chip, "main", version), List.of());
        assertThat(outcome.resolved().attachments()).isEmpty();
        assertThat(outcome.notes().warnings()).singleElement().asString().contains("not tuned");
    }

    @Test
    void theListsAgreeWithTheDataFolder() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("flags-profiles/profiles"))) {
            assertThat(files.map(file -> file.getFileName().toString().replace(".yaml", "")))
                    .containsExactlyInAnyOrderElementsOf(ShippedProfiles.NAMES);
        }
        assertThat(TABLE.releases())
                .extracting(BuildTable.Release::version)
                .containsExactlyElementsOf(ToolchainPins.standard().versions());
        assertThat(ChipCatalog.standard().chips().stream().map(Chip::id))
                .containsAll(TABLE.releases().stream()
                        .flatMap(release -> release.chips().stream())
                        .toList());
    }

    private void assertCompiles(String profile, String model, FlagSubject subject, Resolving.Outcome outcome) {
        try {
            assertThat(Resolving.compile(model, subject, outcome.resolved(), scratch)
                            .notBuiltFor(subject.chip()))
                    .isEmpty();
        } catch (IOException | AssertionError | Failure e) {
            throw new AssertionError(profile + " on " + subject + ": " + e.getMessage(), e);
        }
    }
}
