package dev.gfxkiln.selection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.api.bundle.Resolution;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.Resolver;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class BundleSelectionTest {
    private static final String OLD = "3.9.0";
    private static final String NEW = "3.14.0";

    @Test
    void theNewestToolchainWinsUnlessTheRuntimeIsGiven() {
        Candidate[] bundles = {verified("gfx1100", NEW), verified("gfx1100", OLD)};

        assertThat(choose(request("gfx1100", null), bundles).best()).contains(bundles[0]);
        assertThat(choose(request("gfx1100", " 3.9.0 "), bundles).best()).contains(bundles[1]);
    }

    @Test
    void aNativeBundleBeatsANewerOneForVulkan() {
        Candidate hip = verified("gfx1100", OLD);
        Candidate vulkan = verified("vulkan", NEW);

        assertThat(choose(request("gfx1100,vulkan", null), vulkan, hip).best()).contains(hip);
        assertThat(choose(request("gfx1100,vulkan", null), vulkan)
                        .resolution(List.of())
                        .deviceChip())
                .isEqualTo("vulkan");
        assertThat(choose(request("gfx1100", null), vulkan).best()).isEmpty();
    }

    @Test
    void aChipsOwnBundleBeatsItsFamilys() {
        Candidate generic = verified("gfx11-generic", NEW);
        Candidate own = verified("gfx1100", NEW);

        assertThat(choose(request("gfx1100", null), own, generic).best()).contains(own);
        assertThat(choose(request("gfx1101", null), own, generic).best()).contains(generic);
    }

    @Test
    void aCardsBundleGoesToThatCardAlone() {
        Candidate card = verified("w7900", NEW);
        Candidate chip = verified("gfx1100", NEW);

        assertThat(choose(request("w7900", null), chip, card).best()).contains(card);
        assertThat(choose(request("gfx1100", null), card).miss("1").message())
                .contains("built for the card w7900 alone");
    }

    @Test
    void aChipIsNeverGuessed() {
        ResolveRequest both = new ResolveRequest("m", "1", null, "cpu", "a report", null, null, null, List.of());

        assertThatThrownBy(() -> choose(request(null, null))).hasMessageContaining("either chip or report");
        assertThatThrownBy(() -> choose(both)).hasMessageContaining("either chip or report");
        assertThatThrownBy(() -> choose(request("gfx1109", null), verified("gfx1100", NEW)))
                .hasMessageContaining("gfx1109")
                .isInstanceOfSatisfying(
                        Failure.class, failure -> assertThat(failure.kind()).isEqualTo(Failure.Kind.NO_FIT));
    }

    @Test
    void aMissSaysWhyEachBundleFailsAndWhichRuntimeWouldHelp() {
        BundleSelection choice =
                choose(request("gfx1101", "3.1.0"), verified("gfx1100", NEW), verified("gfx1101", OLD));

        assertThat(choice.best()).isEmpty();
        assertThat(choice.miss("1").message())
                .startsWith("No bundle of m:1 fits gfx1101 with IREE runtime 3.1.0.")
                .contains("gfx1100, IREE 3.14.0: another chip", "gfx1101, IREE 3.9.0: needs runtime 3.9.0")
                .contains("pip install iree-base-runtime==3.9.0", "--chip gfx1101 --toolchain 3.1.0");
    }

    @Test
    void anotherChipsOrVariantsRuntimeIsNotAdvised() {
        Candidate variant = candidate("gfx1101", NEW, "int8", TargetState.PUBLISHED, Level.VERIFIED);

        assertThat(choose(request("gfx1101", OLD), verified("gfx1100", NEW), variant)
                        .miss("1")
                        .message())
                .contains("another variant: int8", "To build one")
                .doesNotContain("pip install");
    }

    @Test
    void aRevokedBundleIsPassedOverForAnOlderOne() {
        Candidate revoked = candidate("gfx1100", NEW, "default", TargetState.REVOKED, Level.VERIFIED);
        Resolution answer = choose(request("gfx1100", null), revoked, verified("gfx1100", OLD))
                .resolution(List.of());

        assertThat(answer.bundle().toolchain()).isEqualTo(OLD);
        assertThat(answer.rejected()).extracting(Resolution.Rejected::reason).containsExactly("revoked");
    }

    @Test
    void anInspectedBundleIsGivenOnlyWhenAskedForAndThenWithAWarning() {
        Candidate held = candidate("gfx1100", NEW, "default", TargetState.HELD, Level.INSPECTED);
        ResolveRequest accepting =
                new ResolveRequest("m", "1", null, "gfx1100", null, null, Level.INSPECTED, null, List.of());

        assertThat(choose(request("gfx1100", null), held).miss("1").message())
                .contains("held at inspected, below loaded; --accept inspected takes it");
        assertThat(choose(accepting, held).resolution(List.of()).warnings())
                .containsExactly("This bundle has only been inspected: no gfx1100 device has loaded it.");
    }

    @Test
    void aLockFileOverridesThePreferenceAndAnotherSystemIsWarnedOf() {
        ResolveRequest locked =
                new ResolveRequest("m", "1", null, "gfx1100", null, null, null, "Windows", List.of("gfx1100" + OLD));
        Resolution answer = choose(locked, verified("gfx1100", NEW), verified("gfx1100", OLD))
                .resolution(List.of());

        assertThat(answer.bundle().toolchain()).isEqualTo(OLD);
        assertThat(answer.rejected()).extracting(Resolution.Rejected::reason).containsExactly("not in the lock file");
        assertThat(answer.warnings()).singleElement().asString().contains("proved on linux, not on Windows");
    }

    private static BundleSelection choose(ResolveRequest request, Candidate... candidates) {
        return new BundleSelection(request, Resolver.devices(request), List.of(candidates));
    }

    private static ResolveRequest request(@Nullable String chip, @Nullable String runtime) {
        return new ResolveRequest("m", "1", null, chip, null, runtime, null, null, List.of());
    }

    private static Candidate verified(String chip, String toolchain) {
        return candidate(chip, toolchain, "default", TargetState.PUBLISHED, Level.VERIFIED);
    }

    private static Candidate candidate(String chip, String toolchain, String variant, TargetState state, Level level) {
        Bundle bundle = new Bundle(
                1,
                "m",
                "1",
                variant,
                chip,
                toolchain,
                state,
                level,
                chip + toolchain,
                null,
                "b",
                Instant.EPOCH,
                List.of());
        return new Candidate(bundle, ChipCatalog.standard().parse(chip), "linux");
    }
}
