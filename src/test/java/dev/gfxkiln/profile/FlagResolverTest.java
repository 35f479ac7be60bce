package dev.gfxkiln.profile;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.testing.Iree;
import dev.gfxkiln.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlagResolverTest {
    private static final String PIPELINE = "--iree-preprocessing-pass-pipeline=";

    /** Before the test, or an assertion that expects an exception would catch the one that skips it. */
    @BeforeEach
    void isSlow() {
        Prerequisites.slow("It reads IREE's options");
    }

    @Test
    void layersApplyFromWideToNarrowWhateverTheirOrderInTheFile() {
        ProfileChain profile = Resolving.written("""
            flags: [--iree-rocm-waves-per-eu=1, --iree-opt-const-eval=false]
            layers:
              - {when: {module: "*NET"}, flags: --iree-rocm-waves-per-eu=4}
              - {when: {chip: GFX1100}, flags: --iree-rocm-waves-per-eu=3, remove: --iree-opt-const-eval}
              - {when: {family: RDNA3}, flags: --iree-hip-waves-per-eu=2}
            """);

        assertThat(flags(profile, "gfx942", "clip"))
                .containsExactly("--iree-rocm-waves-per-eu=1", "--iree-opt-const-eval=false");
        assertThat(flags(profile, "gfx1101", "clip"))
                .containsExactly("--iree-opt-const-eval=false", "--iree-rocm-waves-per-eu=2");
        assertThat(flags(profile, "w7900", "clip")).containsExactly("--iree-rocm-waves-per-eu=3");
        assertThat(flags(profile, "vulkan:gfx1100", "clip")).contains("--iree-rocm-waves-per-eu=1");
        Resolving.Outcome unet = Resolving.resolve(
                profile, Resolving.subject("gfx1100", "unet", "3.14.0"), List.of("--iree-rocm-waves-per-eu=5"));
        assertThat(unet.from("profile mine")).isEmpty();
        assertThat(unet.notes().all())
                .contains(
                        "--iree-opt-const-eval=false of profile mine (base) is removed by profile mine (chip GFX1100).",
                        "--iree-rocm-waves-per-eu=4 of profile mine (module *NET) is replaced by"
                                + " --iree-rocm-waves-per-eu=5 of request.");
    }

    @Test
    void aProfileExtendsSeveralAndRemovesByAnySpelling() {
        ProfileChain profile = Resolving.written("extends: [diffusion, llm]\n"
                + "remove: [--iree-llvmgpu-enable-prefetch, --iree-hip-specialize-dispatches]");
        assertThat(profile.profiles())
                .extracting(NamedProfile::name)
                .containsExactly("default", "diffusion", "llm", "mine");
        assertThat(Resolving.resolve(profile, Resolving.subject("gfx942", "unet", "3.14.0"), List.of())
                        .arguments())
                .containsOnlyOnce("--iree-opt-level=O3", "--iree-hal-memoization=true", "--iree-opt-const-eval=false")
                .noneMatch(flag -> flag.contains("prefetch") || flag.contains("specialize"));
    }

    @Test
    void aLayerCanRemoveWhatAnOlderCompilerWouldRefuse() {
        ProfileChain profile = Resolving.written(
                "flags: --iree-opt-level=O3\nlayers: [{when: {toolchain: '<3.9'}, remove: --iree-opt-level}]");
        assertThat(Resolving.resolve(profile, Resolving.subject("gfx1030", "main", "3.1.0"), List.of())
                        .from("profile mine"))
                .isEmpty();
        assertThat(flags(profile, "gfx1100", "main")).containsExactly("--iree-opt-level=O3");
    }

    @Test
    void repeatsWithinOneListKeepTheirOrder() {
        String[] flags = {
            "--iree-dispatch-creation-topk-split-reduction=4", "--iree-dispatch-creation-topk-split-reduction=2"
        };
        assertThat(Resolving.request("gfx1100", "3.14.0", flags).from("request"))
                .containsExactly(flags);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        3.14.0       | --iree-flow-enable-aggressive-fusion                    | --iree-dispatch-creation-enable-aggressive-fusion
        20240621.931 | --iree-dispatch-creation-enable-aggressive-fusion=false | --iree-flow-enable-aggressive-fusion=false
        3.14.0       | --iree-hip-waves-per-eu=2                               | --iree-rocm-waves-per-eu=2
        3.9.0        | --iree-rocm-waves-per-eu=2                              | --iree-hip-waves-per-eu=2
        3.14.0       | --iree-llvmgpu-enable-prefetch=1                        | --iree-llvmgpu-prefetch-num-stages=2
        3.14.0       | --iree-llvmgpu-enable-prefetch=False                    | --iree-llvmgpu-prefetch-num-stages=0
        3.1.0        | --iree-llvmgpu-prefetch-num-stages=2                    | --iree-llvmgpu-enable-prefetch=true
        3.1.0        | --iree-llvmgpu-prefetch-num-stages=1                    | --iree-llvmgpu-enable-prefetch=false
        """)
    void renamesGoBothWaysWithANote(String version, String written, String expected) {
        Resolving.Outcome outcome = Resolving.request("gfx1100", version, written);
        assertThat(outcome.from("request")).containsExactly(expected);
        assertThat(outcome.notes().all())
                .containsExactly(written + " is written " + expected + " in IREE " + version + ".");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        3.14.0       | cse, util.func(canonicalize, iree-preprocessing-pad-to-intrinsics{pad-target-type=conv}, cse) | cse,util.func(canonicalize),iree-preprocessing-pad-to-intrinsics{pad-target-type=conv},util.func(cse)
        20240621.931 | iree-preprocessing-pad-to-intrinsics           | util.func(iree-preprocessing-pad-to-intrinsics)
        20240410.859 | cse,iree-preprocessing-pad-to-intrinsics       | cse
        20240410.859 | util.func(iree-flow-canonicalize)              | util.func(canonicalize)
        3.9.0        | func.func(iree-preprocessing-pad-linalg-ops{pad-size=32}) | util.func(iree-preprocessing-pad-linalg-ops{pad-size=32})
        """)
    void passesAreNestedAsTheReleaseWantsThem(String version, String written, String expected) {
        Resolving.Outcome outcome = Resolving.request("gfx1100", version, PIPELINE + "builtin.module(" + written + ")");
        assertThat(outcome.from("request")).containsExactly(PIPELINE + "builtin.module(" + expected + ")");
        assertThat(outcome.notes().all()).singleElement().asString().startsWith("The pass ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"3.14.0", "3.9.0", "3.1.0", "20240621.931", "20240410.859"})
    void everyAllowedPassIsOneThatTheReleaseTakes(String version, @TempDir Path scratch) throws IOException {
        String passes =
                FlagRules.standard().passes().stream().map(FlagRules.Pass::name).collect(joining(","));
        Resolving.Outcome outcome = Resolving.request("gfx1100", version, PIPELINE + "builtin.module(" + passes + ")");
        assertThat(Resolving.compile(
                                "func.func @main() { return }",
                                Resolving.subject("gfx1100", "main", version),
                                outcome.resolved(),
                                scratch)
                        .functions())
                .hasSize(1);
    }

    @Test
    void everyAllowedFlagExistsInSomeReleaseOrIsKnownToBeGone() {
        FlagRules rules = FlagRules.standard();
        Set<String> names = BuildTable.standard().releases().stream()
                .flatMap(release -> Resolving.options(release.version()).names().stream())
                .collect(Collectors.toSet());
        assertThat(rules.allowed())
                .allMatch(name -> rules.listed(names, name) || rules.optional().contains(name));
        assertThat(rules.optional()).allMatch(name -> rules.listed(rules.allowed(), name));
        assertThat(rules.renames().stream().flatMap(List::stream)).allMatch(names::contains);
        assertThat(rules.allowed()).noneMatch(name -> name.matches(".*-(path|file|filename|dir|to|from|with|plugin)"));
    }

    @Test
    void aRemovedFlagIsLeftOutLoudlyAndAnyOtherIsRefused() {
        Resolving.Outcome outcome =
                Resolving.request("gfx1100", "3.14.0", "--iree-codegen-gpu-native-math-precision=true");
        assertThat(outcome.from("request")).isEmpty();
        assertThat(outcome.notes().warnings())
                .singleElement()
                .asString()
                .contains("native-math-precision=true is left out");
        assertThatThrownBy(() -> Resolving.request("gfx1100", "3.1.0", "--iree-opt-level=O3"))
                .hasMessageContaining("IREE 3.1.0 has no --iree-opt-level=O3");
        assertThatThrownBy(() -> Resolving.request("gfx1100", "3.1.0", "--iree-llvmgpu-prefetch-num-stages=3"))
                .hasMessageContaining("has no");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --iree-load-plugin=x=x.so                             | allow-list
        --load=x.so                                           | allow-list
        --iree-hal-preprocess-executables-with=true           | allow-list
        --iree-hal-dump-executable-files-to=out               | allow-list
        --iree-llvmcpu-embedded-linker-path=ld                | allow-list
        --iree-hip-pass-plugin-path=x.so                      | allow-list
        --iree-preprocessing-transform-spec-filename=a.mlir   | allow-list
        --compile-to=flow                                     | allow-list
        --o=out.vmfb                                          | allow-list
        --iree-opt-levle=O3                                   | Did you mean '--iree-opt-level'?
        @flags.txt                                            | use --from
        -iree-opt-level=O3                                    | --name=value
        --iree-opt-level O3                                   | --name=value
        --iree-opt-level                                      | needs a value
        other.mlir                                            | --name=value
        --                                                    | --name=value
        --iree-opt-level=O3 --load=x.so                       | one word
        --iree-input-type=@flags.txt                          | one word
        --iree-input-type=a/b                                 | one word
        --iree-execution-model=inline-static                  | async-internal or async-external
        --iree-codegen-tuning-spec-path=notes.txt             | .mlir
        --iree-codegen-tuning-spec-path=../spec.mlir          | names a path
        --iree-rocm-target=gfx942                             | contradicts the chip gfx1100
        --iree-hip-target=w7900                               | contradicts
        --iree-rocm-target-features=+xnack                    | contradicts
        --iree-hal-target-backends=rocm,llvm-cpu              | contradicts
        --iree-vulkan-target=gfx1100                          | contradicts
        """)
    void refusesWhatIsNotKnownToBeHarmless(String flag, String reason) {
        assertThatThrownBy(() -> Resolving.request("gfx1100", "3.14.0", flag))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        builtin.module(iree-hal-preprocess-executables-with-tool{command=true})   | not on the allow-list
        builtin.module(util.func(iree-preprocessing-apply-pdl-patterns))          | not on the allow-list
        builtin.module(inline{default-pipeline=cse})                              | not on the allow-list
        builtin.module(canonicalize{top-down=true})                               | It takes no option
        builtin.module(iree-preprocessing-pad-linalg-ops{pad-size=cse(cse)})      | one word
        builtin.module(iree-preprocessing-pad-linalg-ops{pad-size={x}})           | cannot be read
        builtin.module(iree-preprocessing-pad-linalg-ops{pad-size="1}",cse)       | cannot be read
        builtin.module(hal.executable(cse))                                       | nests passes under
        builtin.module(util.func(util.func(cse)))                                 | nests passes under
        builtin.module(cse),builtin.module(cse)                                   | goes on after
        builtin.module(cse                                                        | closing bracket
        builtin.module(cse,)                                                      | lacks a pass
        builtin.module(cse cse)                                                   | lacks a comma
        cse                                                                       | must start with
        """)
    void refusesSuchPipelines(String pipeline, String reason) {
        assertThatThrownBy(() -> Resolving.request("gfx1100", "3.14.0", PIPELINE + pipeline))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aFlagThatRepeatsTheChipChangesNothing() {
        Resolving.Outcome outcome = Resolving.request(
                "mi250:xnack-",
                "3.14.0",
                "--iree-hal-target-backends=rocm",
                "--iree-rocm-target-chip=GFX90A",
                "--iree-hip-target-features=-xnack",
                "--iree-llvmcpu-target-cpu-features=host");
        assertThat(outcome.arguments())
                .isEqualTo(Resolving.request("mi250:xnack-", "3.14.0").arguments());
        assertThat(outcome.notes().all()).hasSize(4);
        assertThatThrownBy(() -> Resolving.request("cpu", "3.14.0", "--iree-llvmcpu-target-cpu=host"))
                .hasMessageContaining("--chip cpu:host");
    }

    @Test
    void specsGetNamesThatCollideWithNothing() {
        Blob spec = Iree.blob("a/my spec.mlir", "// one");
        Blob library = Iree.blob("b/my spec.mlir", "// two");
        ResolvedFlags resolved = Resolving.resolve(
                        Resolving.written(
                                "tuningSpec: ./a/my spec.mlir\ntransformLibrary: b\\my spec.mlir@main", spec, library),
                        Resolving.subject("gfx1100", "main", "3.14.0"),
                        List.of())
                .resolved();
        String second = library.sha256().substring(0, 8) + "-my_spec.mlir";
        assertThat(resolved.attachments()).containsExactly(spec.named("my_spec.mlir"), library.named(second));
        assertThat(resolved.arguments())
                .endsWith(
                        "--iree-codegen-tuning-spec-path=my_spec.mlir",
                        "--iree-codegen-transform-dialect-library=" + second + "@main");
    }

    @Test
    void aMissingSpecIsAWarningUnlessOneMustMatch() {
        String flag = "--iree-codegen-tuning-spec-path=gone.mlir";
        assertThat(Resolving.request("gfx1100", "3.14.0", flag).notes().warnings())
                .singleElement()
                .asString()
                .contains("gone.mlir is missing");
        assertThatThrownBy(() -> Resolving.resolve(
                        Resolving.written("specMustMatch: true"),
                        Resolving.subject("gfx1100", "main", "3.14.0"),
                        List.of(flag)))
                .hasMessageContaining("a spec must match");
    }

    @ParameterizedTest
    @CsvSource({
        "<WMMAR3_F32_16x16x16_F16>, gfx942, 3.14.0, 'WMMA of gfx11, but gfx942 has MFMA'",
        "<MFMA_F32_16x16x16_F16>, gfx1100, 3.14.0, 'MFMA, but gfx1100 has WMMA of gfx11'",
        "<VMFMA_F32_16x16x32_F16>, gfx1030, 3.1.0, neither WMMA nor MFMA",
        "<WMMA_F32_16x16x16_F16>, gfx1100, 3.1.0, ",
        "<WMMAR4_F32_16x16x16_F16> <MFMA_F32_16x16x16_F16>, gfx942, 3.14.0, ",
        "// not MFMA_F32_16x16x16_F16, gfx1100, 3.14.0, "
    })
    void holdsASpecToTheMatrixUnit(String text, String chip, String version, String refusal) {
        Throwable thrown = catchThrowable(() -> SpecIntrinsics.check(
                Iree.blob("s.mlir", text),
                SpecIntrinsics.prefixes(Iree.blob("s.mlir", text), text),
                Resolving.subject(chip, "main", version)));
        if (refusal == null) {
            assertThat(thrown).isNull();
        } else {
            assertThat(thrown).isInstanceOf(Failure.class).hasMessageContaining(refusal);
        }
    }

    @Test
    void anOperatorExtendsTheRulesWithData() {
        FlagRules rules = FlagRules.standard()
                .with(Documents.yaml(
                        "allowed: [iree-new]\nrenames: [[iree-new, iree-old]]", "more.yaml", FlagRules.class));
        assertThat(new AllowList(rules).check("--iree-old=1").name()).isEqualTo("iree-old");
        assertThatThrownBy(() -> new AllowList(FlagRules.standard()).check("--iree-old=1"))
                .hasMessageContaining("GFXKILN_FLAGS_FILE");
    }

    private static List<String> flags(ProfileChain profile, String chip, String module) {
        return Resolving.resolve(profile, Resolving.subject(chip, module, "3.14.0"), List.of())
                .from("profile mine");
    }
}
