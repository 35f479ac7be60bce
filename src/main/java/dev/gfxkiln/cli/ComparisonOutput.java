package dev.gfxkiln.cli;

import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.report.JunitReport;
import dev.gfxkiln.client.report.MarkdownReport;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Waits for an upgrade or a comparison, and prints its report. */
final class ComparisonOutput {
    private static final long POLL_MILLIS = 500;

    /** Pipelines end a job that is silent for long. */
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

    private ComparisonOutput() {}

    /** Returns the whole report, once it has stopped running or the time is up. */
    static ComparisonReport follow(Connection service, ComparisonReport first, Duration limit, PrintStream progress)
            throws InterruptedException {
        String path = "/comparisons/" + first.id();
        Instant deadline = Instant.now().plus(limit);
        Instant lastLine = Instant.now();
        String said = "";
        for (ComparisonReport now = first;
                now.state() == ComparisonReport.State.RUNNING && Instant.now().isBefore(deadline);
                now = service.retrying(api -> api.get(path + "?targets=false", ComparisonReport.class), Instant.MAX)) {
            String line = now.title() + " (" + now.id() + "): " + now.bundlesDone() + " of " + now.bundles()
                    + " bundles are done."
                    + (now.waitingFor() == null ? "" : " It waits for " + now.waitingFor() + ".");
            if (!line.equals(said) || Instant.now().isAfter(lastLine.plus(LONGEST_SILENCE))) {
                progress.println(BuildProgress.plain(line));
                said = line;
                lastLine = Instant.now();
            }
            Thread.sleep(POLL_MILLIS);
        }
        return service.retrying(api -> api.get(path, ComparisonReport.class), Instant.MAX);
    }

    /** Prints and writes the report, and returns the exit code. */
    static int finish(Subcommand command, Terminal terminal, WaitOptions options, String url, ComparisonReport report)
            throws IOException {
        options.writeReports(() -> JunitReport.of(report), () -> MarkdownReport.of(report));
        command.print(terminal, report, out -> print(report, url, out));
        return report.regressions() > 0
                ? 1
                : report.state() == ComparisonReport.State.DONE ? 0 : Failure.Kind.NO_FIT.exitCode();
    }

    private static void print(ComparisonReport report, String url, PrintStream out) {
        TextTable table =
                new TextTable("MODEL", "MODULE", "CHIP", "CHANGE", "SIZE", "DISPATCHES", "SPILLS", "COMPILE", "TIME");
        for (TargetChange target : report.targets()) {
            List<String> figures = target.figures();
            Speed speed = target.speed();
            table.row(
                    target.model(),
                    target.module(),
                    target.chip(),
                    target.change(),
                    figures.get(0),
                    figures.get(1),
                    figures.get(2),
                    figures.get(3),
                    speed == null || speed.problem() != null
                            ? null
                            : String.format(Locale.ROOT, "%.3f → %.3f ms", speed.oldMs(), speed.newMs()));
        }
        table.print(out);
        for (ComparisonReport.Group group : report.failures()) {
            paragraph(out, group.cause() + " (" + group.signature() + ")", group.describe());
        }
        report.targets().stream()
                .filter(target -> target.change() == Change.INCONCLUSIVE || target.change() == Change.CHIP_DROPPED)
                .collect(Collectors.groupingBy(
                        target -> target.change().word() + ": " + target.detail(),
                        LinkedHashMap::new,
                        Collectors.mapping(TargetChange::label, Collectors.toList())))
                .forEach((why, labels) -> paragraph(out, why, labels));
        report.targets().stream()
                .filter(target ->
                        !target.addedFlags().isEmpty() || !target.removedFlags().isEmpty())
                .collect(Collectors.groupingBy(
                        TargetChange::flagChanges,
                        LinkedHashMap::new,
                        Collectors.mapping(TargetChange::label, Collectors.toList())))
                .forEach((flags, labels) -> paragraph(
                        out,
                        "Flags that differ for " + labels.get(0)
                                + (labels.size() == 1 ? "" : " and " + (labels.size() - 1) + " more"),
                        flags));
        out.println();
        out.println(report.title() + ": " + report.tally() + ". " + url + "/dashboard/upgrades/" + report.id());
        if (report.state() != ComparisonReport.State.DONE) {
            out.println("It is " + report.state().word() + ", with " + report.bundlesDone() + " of " + report.bundles()
                    + " bundles done. Next: gfxkiln upgrade --resume " + report.id());
        } else if (report.upgrade() && report.targets().stream().anyMatch(TargetChange::passed)) {
            out.println("Nothing new is served yet. Next: gfxkiln upgrade --publish " + report.id());
        }
    }

    private static void paragraph(PrintStream out, String heading, List<String> lines) {
        out.println();
        out.println(BuildProgress.plain(heading));
        lines.forEach(line -> out.println("  " + BuildProgress.plain(line)));
    }
}
