package dev.gfxkiln.client.report;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.build.Target;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.compare.Change;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Results as JUnit XML, with a test case for each target. */
public final class JunitReport {
    private JunitReport() {}

    /** A target below the accepted level is an error, never a pass. */
    public static String of(Build build) {
        Map<String, String> properties = new HashMap<>(build.labels());
        properties.put("gfxkiln.build", build.id());
        return JunitXml.of(
                Outcome.title(build),
                properties,
                build.targets().stream().map(target -> testCase(build, target)).toList());
    }

    /** A regression is a failure, and an inconclusive target is skipped. One that has not ended has an error too. */
    public static String of(ComparisonReport report) {
        List<JunitXml.Case> cases = new ArrayList<>(
                report.targets().stream().map(JunitReport::testCase).toList());
        if (report.state() != ComparisonReport.State.DONE) {
            cases.add(new JunitXml.Case(
                    "gfxkiln",
                    "the other bundles",
                    0,
                    new JunitXml.Problem(
                            JunitXml.Kind.ERROR,
                            report.state().word(),
                            report.bundlesDone() + " of " + report.bundles() + " bundles are done.",
                            List.of()),
                    List.of()));
        }
        return JunitXml.of(report.title(), Map.of("gfxkiln.comparison", String.valueOf(report.id())), cases);
    }

    private static JunitXml.Case testCase(TargetChange target) {
        Change change = target.change();
        return new JunitXml.Case(
                target.model() + "." + target.module(),
                target.chip(),
                0,
                change.regression() || change == Change.INCONCLUSIVE
                        ? new JunitXml.Problem(
                                change.regression() ? JunitXml.Kind.FAILURE : JunitXml.Kind.SKIPPED,
                                change.word(),
                                target.detail(),
                                target.explanation())
                        : null,
                List.of(change.word(), target.detail()));
    }

    private static JunitXml.Case testCase(Build build, Target target) {
        long millis = (target.cached() ? 0 : requireNonNullElse(target.compileMillis(), 0L))
                + target.evidence().stream().mapToLong(Evidence::millis).sum();
        Outcome outcome = Outcome.of(build, target);
        Diagnosis diagnosis = target.diagnosis();
        return new JunitXml.Case(
                build.name() + "." + target.module(),
                target.chip() + ", IREE " + target.toolchain(),
                millis,
                outcome == Outcome.ACCEPTED
                        ? null
                        : new JunitXml.Problem(
                                outcome == Outcome.LOST ? JunitXml.Kind.FAILURE : JunitXml.Kind.ERROR,
                                diagnosis == null ? target.state().word() : diagnosis.cause(),
                                diagnosis == null
                                        ? Outcome.standing(target) + ", and the build accepts "
                                                + build.accept().word()
                                        : diagnosis.summary(),
                                Outcome.reasons(target)),
                Stream.of(List.of(Outcome.standing(target)), target.warnings(), target.flags())
                        .flatMap(List::stream)
                        .toList());
    }
}
