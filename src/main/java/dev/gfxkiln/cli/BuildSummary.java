package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.build.SpeedChange;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.blob.Sizes;
import dev.gfxkiln.client.report.MarkdownReport;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.document.Json;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A build's result for people: the table, why each unfinished target stands where it does, and the next step. */
final class BuildSummary {
    private final Build build;
    private final PrintStream out;

    private BuildSummary(Build build, PrintStream out) {
        this.build = build;
        this.out = out;
    }

    static void print(Build build, String service, PrintStream out) {
        new BuildSummary(build, out).print(service);
    }

    /** The build's own members, and {@code service}. */
    static ObjectNode json(Build build, String service) {
        return Json.MAPPER.<ObjectNode>valueToTree(build).put("service", service);
    }

    private void print(String service) {
        out.println(Outcome.title(build) + "  build " + build.id() + " on " + service);
        new TreeMap<>(build.labels()).forEach((name, value) -> out.println(BuildProgress.plain(name + ": " + value)));
        out.println();
        TextTable table = new TextTable("MODULE", "CHIP", "IREE", "STATE", "LEVEL", "COMPILE", "SIZE");
        for (Target target : build.targets()) {
            table.row(
                    target.module(),
                    target.chip(),
                    target.toolchain(),
                    target.state(),
                    target.level(),
                    MarkdownReport.compile(target),
                    target.size() == null ? null : Sizes.of(target.size()));
        }
        table.print(out);
        section("Notes", Target::notes);
        section("Repaired", Outcome::repairs);
        section("Not cached", target -> Stream.ofNullable(target.cacheMiss()).toList());
        section(
                "Speed",
                target -> target.speed().stream().map(BuildSummary::speed).toList());
        section("Level", target -> target.state() == TargetState.PUBLISHED ? Outcome.reasons(target) : List.of());
        section(
                "Not published yet",
                target -> target.state().lost() || target.state() == TargetState.PUBLISHED
                        ? List.of()
                        : Outcome.reasons(target));
        section("Failed", target -> target.state().lost() ? Outcome.reasons(target) : List.of());
        section("What works instead", Outcome::offers);
        out.println();
        if (build.tagOutcome() != null) {
            out.println(build.tagOutcome().describe(build.name()));
        }
        out.println(verdict());
    }

    /** Targets with the same thing to say say it once. */
    private void section(String heading, Function<Target, List<String>> lines) {
        Map<List<String>, List<String>> labels = new LinkedHashMap<>();
        for (Target target : build.targets()) {
            labels.computeIfAbsent(lines.apply(target), key -> new ArrayList<>())
                    .add(Outcome.label(build, target));
        }
        labels.remove(List.<String>of());
        if (!labels.isEmpty()) {
            out.println("\n" + heading + ":");
        }
        labels.forEach((text, targets) -> {
            boolean all =
                    targets.size() > 1 && targets.size() == build.targets().size();
            out.println("  " + (all ? "every target" : String.join(", ", targets)) + ":"
                    + (text.size() == 1 ? " " : "\n    ")
                    + BuildProgress.plain(String.join("\n", text)).replace("\n", "\n    "));
        });
    }

    private String verdict() {
        String level = build.accept().word();
        if (build.trial()) {
            return "This is a trial, so it serves nothing.";
        }
        if (build.state() == BuildState.FAILED
                || build.targets().stream().anyMatch(target -> target.state().lost())) {
            long lost = build.targets().stream()
                    .filter(target -> target.state().lost())
                    .count();
            return "Failed: " + lost + " of " + build.targets().size() + " targets. `gfxkiln logs " + build.id()
                    + "` shows the logs.";
        }
        if (build.state() == BuildState.HELD && lowest().reaches(build.accept())) {
            return "Held: it was cancelled before every target had its verdict. `gfxkiln retry " + build.id()
                    + "` takes it up again.";
        }
        return switch (build.state()) {
            case SUCCEEDED -> "Done: every target is " + level + " or better." + fetchHint();
            case HELD ->
                "Held: not every target is " + level + ", and nothing online can raise them. "
                        + (build.tag() == null || build.tagOutcome() != null
                                ? ""
                                : "The tag " + build.tag() + " moves when they are. ")
                        + "To take them as they are, build with --accept " + lowest().word() + ".";
            default ->
                "Still running. `gfxkiln status " + build.id() + " --wait` follows it, and `gfxkiln cancel "
                        + build.id() + "` stops it.";
        };
    }

    private String fetchHint() {
        Target best = Collections.max(
                build.targets(), Comparator.comparing(target -> requireNonNullElse(target.level(), Level.INSPECTED)));
        return "\nNext: gfxkiln fetch " + build.name() + ":" + build.version()
                + (build.variant().equals("default") ? "" : " --variant " + build.variant())
                + " --chip " + best.chip()
                + (build.targets().stream()
                                .anyMatch(target ->
                                        target.chip().equals(best.chip()) && target.level() == Level.INSPECTED)
                        ? " --accept inspected"
                        : "")
                + " -o " + build.name() + "-bundle";
    }

    private Level lowest() {
        return build.targets().stream()
                .map(Target::level)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(Level.INSPECTED);
    }

    private static String speed(SpeedChange speed) {
        return String.format(
                Locale.ROOT,
                "%s takes %.3f ms on %s, %+.1f%% against version %s",
                speed.function(),
                speed.medianMillis(),
                speed.device(),
                speed.change() * 100,
                speed.previousVersion());
    }
}
