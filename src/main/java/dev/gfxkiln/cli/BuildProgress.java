package dev.gfxkiln.cli;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.client.BuildWatch;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.report.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Shows a build while it runs, on standard error: bars that redraw on a terminal, and a line for each change in a log. */
final class BuildProgress {
    private static final int MAX_BARS = 18;
    private static final int STAGE_WIDTH = 6;
    private static final List<TargetState> STAGES = List.of(
            TargetState.QUEUED, TargetState.COMPILING, TargetState.HELD, TargetState.VALIDATING, TargetState.PUBLISHED);
    /** Pipelines end a job that is silent for long. */
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

    private final Terminal terminal;
    private final Instant started = Instant.now();
    private final Map<Long, String> shown = new HashMap<>();
    private final Map<Long, Instant> since = new HashMap<>();
    private final Set<String> warned = new HashSet<>();
    private Instant lastLine = started;
    private int drawn;
    private int frame;

    BuildProgress(Terminal terminal) {
        this.terminal = terminal;
    }

    /** A line that stays, above the bars. */
    synchronized void note(String line) {
        erase();
        terminal.err().println(plain(line));
        lastLine = Instant.now();
    }

    /** Shows the build until it stops running or the time is up, and returns it as it then stands. */
    Build follow(Connection service, Build build, Duration limit) throws InterruptedException {
        try {
            return BuildWatch.follow(service, build, Instant.now().plus(limit), this::show);
        } finally {
            erase();
        }
    }

    private synchronized void show(Build build) {
        warn(build);
        for (Target target : build.targets()) {
            String status = status(target);
            if (!status.equals(shown.put(target.id(), status))) {
                since.put(target.id(), Instant.now());
                if (!terminal.interactive()) {
                    note("[" + elapsed(started) + "] " + Outcome.label(build, target) + ": " + status);
                }
            }
        }
        if (terminal.interactive()) {
            draw(build);
        } else if (Instant.now().isAfter(lastLine.plus(LONGEST_SILENCE))) {
            note("[" + elapsed(started) + "] " + tally(build));
        }
    }

    private synchronized void erase() {
        terminal.err().print(erasure());
        drawn = 0;
    }

    /** Text from a model or a log must not steer the terminal. */
    static String plain(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", " ");
    }

    private void warn(Build build) {
        Map<String, Set<String>> chips = new LinkedHashMap<>();
        for (Target target : build.targets()) {
            for (String warning : target.warnings()) {
                if (warned.add(target.chip() + " " + warning)) {
                    chips.computeIfAbsent(warning, key -> new LinkedHashSet<>()).add(target.chip());
                }
            }
        }
        chips.forEach((warning, where) -> {
            erase();
            terminal.err()
                    .println(colour("1;33", "WARNING") + plain(" (" + String.join(", ", where) + "): " + warning));
        });
    }

    private void draw(Build build) {
        List<Target> targets = build.targets();
        if (targets.size() > MAX_BARS) {
            targets = targets.stream()
                    .sorted(Comparator.comparing((Target target) -> !active(target))
                            .thenComparing(target -> !target.state().lost()))
                    .limit(MAX_BARS)
                    .toList();
        }
        int width = targets.stream()
                .mapToInt(target -> Outcome.label(build, target).length())
                .max()
                .orElse(1);
        // Wrapping is off while lines are written, so that each takes one row whatever the terminal's width.
        StringBuilder screen = new StringBuilder(erasure()).append("\033[?7l");
        for (Target target : targets) {
            screen.append(String.format(
                    "%-" + width + "s  %s  %s%s%n",
                    Outcome.label(build, target),
                    bar(target),
                    plain(status(target)).replace('\n', ' '),
                    active(target) ? " " + elapsed(since.getOrDefault(target.id(), started)) : ""));
        }
        terminal.err().print(screen.append(elapsed(started) + "  " + tally(build) + "\n\033[?7h"));
        terminal.err().flush();
        drawn = targets.size() + 1;
        frame++;
    }

    /** The compiler reports no share done, so the bar counts stages, and its tip moves within the one that runs. */
    private String bar(Target target) {
        int full = STAGE_WIDTH * (STAGES.size() - 1);
        if (target.state().lost()) {
            return "[" + colour("31", "x".repeat(full)) + "]";
        }
        int stage = STAGES.indexOf(target.state());
        String done = "=".repeat(stage * STAGE_WIDTH) + (active(target) ? "-".repeat(frame % STAGE_WIDTH) + ">" : "");
        return "[" + colour(target.state() == TargetState.PUBLISHED ? "32" : active(target) ? "36" : "33", done)
                + " ".repeat(full - done.length()) + "]";
    }

    private String erasure() {
        return drawn == 0 ? "" : "\033[" + drawn + "F\033[J";
    }

    private String colour(String code, String text) {
        return terminal.interactive() && terminal.setting("NO_COLOR").isEmpty()
                ? "\033[" + code + "m" + text + "\033[0m"
                : text;
    }

    private static boolean active(Target target) {
        return target.state() == TargetState.COMPILING || target.state() == TargetState.VALIDATING;
    }

    private static String status(Target target) {
        boolean explains = target.state() != TargetState.HELD && target.waitingFor() != null;
        return Outcome.standing(target)
                + (target.cached() ? " (cached)" : "")
                + (target.repair() == null ? "" : " (repaired)")
                + (explains ? ", waits for " + target.waitingFor() : "");
    }

    private static String tally(Build build) {
        return build.targets().stream()
                .collect(Collectors.groupingBy(Target::state, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(count -> count.getValue() + " " + count.getKey().word())
                .collect(joining(", "));
    }

    private static String elapsed(Instant from) {
        long seconds = Duration.between(from, Instant.now()).toSeconds();
        return String.format(Locale.ROOT, "%d:%02d", seconds / 60, seconds % 60);
    }
}
