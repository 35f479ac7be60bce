package dev.gfxkiln.validation;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this machine says of itself. A file that is missing or unreadable leaves its fact unknown. */
final class HostFacts {
    private HostFacts() {}

    static String operatingSystem() {
        String kernel = String.join(
                " ", System.getProperty("os.name"), System.getProperty("os.version"), System.getProperty("os.arch"));
        return find(Path.of("/etc/os-release"), "^PRETTY_NAME=\"?([^\"]+)")
                .map(name -> name + ", " + kernel)
                .orElse(kernel);
    }

    /** Its memory is left unknown: weights are read from their files, so their size rules nothing out. */
    static Device cpu() {
        Chip chip = HostCpu.chip();
        String name = find(Path.of("/proc/cpuinfo"), "^model name\\s*: (.+)").orElse(chip.processor());
        return new Device("cpu", Drivers.CPU, chip.id(), name, 0, null, Device.Kind.HARDWARE, null);
    }

    /** The first group of the first line that has the pattern. */
    static Optional<String> find(Path file, String pattern) {
        Pattern wanted = Pattern.compile(pattern);
        try (Stream<String> lines = Files.lines(file)) {
            return lines.map(wanted::matcher)
                    .filter(Matcher::find)
                    .map(line -> line.group(1).strip())
                    .findFirst();
        } catch (IOException | UncheckedIOException unknown) {
            return Optional.empty();
        }
    }
}
