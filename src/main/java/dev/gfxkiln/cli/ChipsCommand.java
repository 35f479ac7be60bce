package dev.gfxkiln.cli;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.profile.ChipSupport;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.chip.MatrixUnit;
import dev.gfxkiln.profile.BuildTable;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "chips",
        description = "List the chips, and the toolchains that build each. It asks a running service, and starts none.",
        footer = {
            "%nExamples:",
            "  gfxkiln chips",
            "  gfxkiln chips --all",
            "  gfxkiln chips gfx1030 w7900 'Radeon RX 7600'"
        })
final class ChipsCommand extends Subcommand {
    @Parameters(
            paramLabel = "CHIP",
            description = "Chips or product names to show in full. Added toolchains are tried on them.")
    private List<String> named = new ArrayList<>();

    @Option(names = "--all", description = "Also give each card and each vulkan:CHIP a row, as --json always does.")
    private boolean all;

    @Override
    int run(Terminal terminal) {
        List<Chip> asked = named.stream().map(ChipsCommand::chip).toList();
        List<ChipSupport> chips = Services.running(terminal)
                .map(api -> asked.isEmpty()
                        ? api.getList("/chips", ChipSupport.class)
                        : asked.stream()
                                .map(chip -> api.get("/chips/" + ApiClient.encode(chip.id()), ChipSupport.class))
                                .toList())
                .orElseGet(() -> (asked.isEmpty() ? ChipCatalog.standard().chips() : asked)
                        .stream()
                                .map(chip -> ChipSupport.of(
                                        chip, BuildTable.standard().builders(chip), List.of()))
                                .toList());
        print(terminal, Map.of("chips", chips), out -> show(chips, out));
        return 0;
    }

    private static Chip chip(String name) {
        List<Chip> products = ChipCatalog.standard().named(name);
        return products.size() == 1 && !name.contains(":") ? products.get(0) : HostCpu.parse(name);
    }

    private void show(List<ChipSupport> chips, PrintStream out) {
        TextTable table =
                new TextTable("CHIP", "FAMILY", "MATRIX", "WAVE", "F8", "ROCM", "BUILT WITH", "ALSO", "CARDS");
        for (ChipSupport chip : chips) {
            if (all || !named.isEmpty() || isMain(chip)) {
                table.row(
                        chip.chip(),
                        chip.family(),
                        chip.matrix() == MatrixUnit.NONE ? null : chip.matrix(),
                        chip.waveSize() == 0 ? null : chip.waveSize(),
                        cell(chip.f8()),
                        chip.minimumRocm(),
                        Objects.requireNonNullElse(chip.toolchain(), "none"),
                        cell(chip.toolchains().stream().skip(1).toList()),
                        cell(chip.cards()));
            }
        }
        table.print(out);
        if (!named.isEmpty()) {
            chips.stream()
                    .filter(chip -> !chip.products().isEmpty())
                    .forEach(chip -> out.println("\n" + chip.processor() + ": " + String.join(", ", chip.products())));
        }
        List<String> untried = chips.stream()
                .flatMap(chip -> chip.untried().stream())
                .distinct()
                .toList();
        if (!untried.isEmpty()) {
            out.println("\nNot yet tried on every chip: " + String.join(", ", untried)
                    + ". `gfxkiln chips CHIP` tries one.");
        }
    }

    private static boolean isMain(ChipSupport chip) {
        return chip.backend() == Backend.VULKAN
                ? chip.processor().isEmpty()
                : !chip.cards().contains(chip.chip());
    }

    private static @Nullable String cell(List<String> values) {
        return values.isEmpty() ? null : String.join(" ", values);
    }
}
