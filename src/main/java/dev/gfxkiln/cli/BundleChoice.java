package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.client.fetch.Revocations;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Names stored bundles on the command line, for the commands that act on them. */
final class BundleChoice {
    @Parameters(paramLabel = "NAME:VERSION", description = "The version, or a tag that points to it.")
    String model = "";

    @Option(names = "--chip", description = "Only the bundles for this chip.")
    private @Nullable String chip;

    @Option(names = "--toolchain", description = "Only the bundles of this IREE release.")
    private @Nullable String toolchain;

    @Option(names = "--variant", description = "Only the bundles of this variant.")
    private @Nullable String variant;

    /** Posts {@code action} to each chosen bundle that is in one of the states, and returns them as they then stand. */
    List<Bundle> post(Terminal terminal, List<TargetState> states, String action, @Nullable Object body)
            throws IOException {
        String[] halves = model.split(":", 2);
        if (halves.length < 2) {
            throw Failure.badInput("Name the version too: " + model + ":VERSION.");
        }
        String wantedChip = chip == null ? null : HostCpu.parse(chip).id();
        ApiClient api = Services.connect(terminal);
        Revocations revocations = new Revocations(terminal.home());
        List<Bundle> chosen = revocations.listAndHear(api, halves[0], halves[1]).stream()
                .filter(bundle -> wantedChip == null || wantedChip.equals(bundle.chip()))
                .filter(bundle -> toolchain == null || toolchain.equals(bundle.toolchain()))
                .filter(bundle -> variant == null || variant.equals(bundle.variant()))
                .filter(bundle -> states.contains(bundle.state()))
                .toList();
        if (chosen.isEmpty()) {
            throw Failure.notFound("No such bundle of " + model + " is "
                    + states.stream().map(TargetState::word).collect(joining(" or ")) + ". `gfxkiln list " + halves[0]
                    + "` shows what there is.");
        }
        List<Bundle> changed = new ArrayList<>();
        for (Bundle bundle : chosen) {
            Bundle after = api.post("/bundles/" + bundle.id() + "/" + action, body, Bundle.class);
            revocations.hear(List.of(after));
            changed.add(after);
        }
        return changed;
    }

    static void describe(List<Bundle> bundles, PrintStream out) {
        TextTable table = new TextTable("VERSION", "VARIANT", "CHIP", "IREE", "STATE", "LEVEL");
        bundles.forEach(bundle -> table.row(
                bundle.version(), bundle.variant(), bundle.chip(), bundle.toolchain(), bundle.state(), bundle.level()));
        table.print(out);
    }
}
