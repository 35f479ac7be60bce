package dev.gfxkiln.client.report;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.TargetChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Results as Markdown, for a pipeline's summary page or a comment. Names and logs in it stay text. */
public final class MarkdownReport {
    private MarkdownReport() {}

    public static String of(Build build) {
        List<String> lines = new ArrayList<>();
        lines.add("## " + text(Outcome.title(build)) + ": " + build.state().word());
        lines.add("");
        lines.add("Build " + text(build.id()) + ", accepting " + build.accept().word() + ".");
        lines.add("");
        new TreeMap<>(build.labels()).forEach((name, value) -> lines.add("- " + text(name) + ": " + text(value)));
        lines.add("");
        lines.add("| | Module | Chip | IREE | State | Compile |");
        lines.add("|---|---|---|---|---|---|");
        for (Target target : build.targets()) {
            String mark = switch (Outcome.of(build, target)) {
                case ACCEPTED -> "✅";
                case BELOW_LEVEL -> "⏳";
                case LOST -> "❌";
            };
            lines.add(Stream.of(
                            mark,
                            target.module(),
                            target.chip(),
                            target.toolchain(),
                            Outcome.standing(target),
                            compile(target))
                    .map(MarkdownReport::text)
                    .collect(joining(" | ", "| ", " |")));
        }
        if (build.tagOutcome() != null) {
            lines.addAll(List.of("", "### Tag", ""));
            build.tagOutcome().describe(build.name()).lines().forEach(line -> lines.add("    " + line));
        }
        for (Target target : build.targets()) {
            List<String> details = new ArrayList<>(Outcome.reasons(target));
            Outcome.repairs(target).forEach(line -> details.add("Repaired: " + line));
            details.addAll(Outcome.offers(target));
            target.warnings().forEach(warning -> details.add("WARNING: " + warning));
            Optional.ofNullable(target.cacheMiss()).ifPresent(miss -> details.add("Not cached: " + miss));
            if (!details.isEmpty()) {
                lines.addAll(List.of("", "### " + text(Outcome.label(build, target)), ""));
                // An indented block has no fence that a log could close.
                details.stream().flatMap(String::lines).forEach(line -> lines.add("    " + line));
            }
        }
        return String.join("\n", lines) + "\n";
    }

    public static String of(ComparisonReport report) {
        List<String> lines = new ArrayList<>(List.of(
                "## " + text(report.title()) + ": " + report.state().word(),
                "",
                report.bundlesDone() + " of " + report.bundles() + " bundles are done: " + report.tally() + ".",
                "",
                "| Model | Module | Chip | Change | Size | Dispatches | Spills | Compile | Detail |",
                "|---|---|---|---|---|---|---|---|---|"));
        for (TargetChange target : report.targets()) {
            lines.add(Stream.of(
                            List.of(
                                    target.model(),
                                    target.module(),
                                    target.chip(),
                                    target.change().word()),
                            target.figures(),
                            List.of(String.join(" ", target.explanation())))
                    .flatMap(List::stream)
                    .map(MarkdownReport::text)
                    .collect(joining(" | ", "| ", " |")));
        }
        for (ComparisonReport.Group group : report.failures()) {
            lines.addAll(List.of("", "### " + text(group.cause()) + " (" + text(group.signature()) + ")", ""));
            group.describe().stream().flatMap(String::lines).forEach(line -> lines.add("    " + line));
        }
        return String.join("\n", lines) + "\n";
    }

    /** How the target came by its vmfb: "cached", the compiler's time, or a dash. */
    public static String compile(Target target) {
        Long millis = target.compileMillis();
        return target.cached()
                ? "cached"
                : millis == null ? "-" : String.format(Locale.ROOT, "%.1f s", millis / 1000.0);
    }

    private static String text(String text) {
        return text.replaceAll("\\p{Cntrl}", " ").replaceAll("[\\\\`*_\\[\\]<>|&~#$!]", "\\\\$0");
    }
}
