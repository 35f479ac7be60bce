package dev.gfxkiln.chip;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** This machine's CPU as a chip. Only a client or a worker may ask: a server's CPU says nothing of its callers'. */
public final class HostCpu {
    /** What people write for it. */
    public static final String NAME = "cpu:host";

    private HostCpu() {}

    /** Its highest level. A system that does not list its CPU's flags as Linux does has the portable one. */
    public static Chip chip() {
        Chip portable = ChipCatalog.standard().parse("cpu");
        try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            return lines.filter(line -> line.startsWith("flags"))
                    .findFirst()
                    .map(line -> levelOf(portable, List.of(line.split("\\s+"))))
                    .orElse(portable);
        } catch (IOException unlisted) {
            return portable;
        }
    }

    /** The chip as it was typed, or this machine's level in place of {@link #NAME}. */
    public static String spelledOut(String typed) {
        return typed.strip().equalsIgnoreCase(NAME) ? chip().id() : typed;
    }

    /** Reads a chip that was typed on this machine. */
    public static Chip parse(String typed) {
        return ChipCatalog.standard().parse(spelledOut(typed));
    }

    static Chip levelOf(Chip portable, List<String> flags) {
        return ChipCatalog.standard().processors().stream()
                .filter(level -> level.chip().architecture().equals(portable.processor()))
                .takeWhile(level -> flags.containsAll(level.cpuFlags()))
                .reduce((lower, higher) -> higher)
                .orElseThrow()
                .chip();
    }
}
