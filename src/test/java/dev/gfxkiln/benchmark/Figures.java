package dev.gfxkiln.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The benchmark's table. Each row is printed and saved as soon as it is known. */
final class Figures {
    private final Path file;
    private final List<String> lines =
            new ArrayList<>(List.of("| Work | Measured | Baseline | Ratio | Goal |", "|---|---|---|---|---|"));

    /** What a ratio should be. */
    record Goal(String text, java.util.function.DoublePredicate met) {
        static final Goal NONE = new Goal("", ratio -> true);

        static Goal atMost(double limit) {
            return new Goal("at most " + plain(limit), ratio -> ratio <= limit);
        }

        static Goal atLeast(double limit) {
            return new Goal("at least " + plain(limit), ratio -> ratio >= limit);
        }

        /** For the ratio of a time to its baseline's. */
        static Goal timesFaster(int times) {
            return new Goal("at most 1/" + times, ratio -> ratio * times <= 1);
        }
    }

    Figures(Path file) {
        this.file = file;
    }

    void seconds(String work, double measured, String baseline, double reference, Goal goal) throws IOException {
        if (Math.max(measured, reference) < 1) {
            amounts(work, "ms", measured * 1000, baseline, reference * 1000, goal);
        } else {
            amounts(work, "s", measured, baseline, reference, goal);
        }
    }

    void amounts(String work, String unit, double measured, String baseline, double reference, Goal goal)
            throws IOException {
        double ratio = measured / reference;
        row(
                work,
                plain(measured) + " " + unit,
                plain(reference) + " " + unit + ", " + baseline,
                ratio < 0.2 ? "1/" + plain(1 / ratio) : plain(ratio),
                goal.text() + (goal.met().test(ratio) ? "" : ": **missed**"));
    }

    void notRun(String work, String reason) throws IOException {
        row(work, "not run: " + reason, "", "", "");
    }

    private void row(String... cells) throws IOException {
        String line = "| " + String.join(" | ", cells) + " |";
        lines.add(line);
        System.out.println(line);
        Files.write(file, lines);
    }

    private static String plain(double value) {
        return java.math.BigDecimal.valueOf(value)
                .round(new java.math.MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }
}
