package dev.gfxkiln.client.fetch;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.chip.report.Detection;
import dev.gfxkiln.failure.Failure;
import java.util.Locale;
import java.util.stream.Stream;

/** The machine that a bundle is wanted for, in the words of a request. A chip that is not known is a miss. */
public final class RequestedMachine {
    private RequestedMachine() {}

    /** @param chips with commas between them */
    public static String named(String chips) {
        try {
            return Stream.of(chips.split(",", -1))
                    .map(HostCpu::parse)
                    .map(Chip::id)
                    .collect(joining(","));
        } catch (Failure e) {
            throw Failure.noFit("--chip: " + e.message());
        }
    }

    public static String detected(Detection detection) {
        try {
            return detection.usable().stream().map(Chip::id).collect(joining(","));
        } catch (Failure e) {
            String advice = " If you know the chip, name it: --chip gfx1100, say, or --chip cpu.";
            throw new Failure(e.kind(), e.message() + advice)
                    .with("devices", detection.devices())
                    .with("problem", e.message());
        }
    }

    public static String operatingSystem() {
        String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        return name.startsWith("mac") ? "macos" : name.replaceFirst(" .*", "");
    }
}
