package dev.gfxkiln.server.triage;

import dev.gfxkiln.api.triage.Bisection;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.search.Smaller;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A failed compile or a wrong result in Markdown, under the headings of IREE's bug report form. */
final class BugReport {
    private static final String REPORT = """
        # iree-compile %s %s for %s: %s

        ### What happened?

        %s
        %s
        ### Steps to reproduce your issue

        Unpack the attached archive and run `sh %s`. It runs:

        %s
        ### What component(s) does this issue relate to?

        Compiler

        ### Version information

        %s
        ### Additional context

        %s
        """;

    private BugReport() {}

    static String of(Reductions.Case failed, Optional<Bisection> bisection) {
        Diagnosis diagnosis = failed.diagnosis();
        Job.Compile job = failed.compile();
        Smaller.Miss miss = failed.miss();
        List<String> commands = new ArrayList<>(List.of("iree-compile " + ReproducerScript.arguments(job)));
        ReproducerRun.of(failed).ifPresent(run -> commands.add("iree-run-module " + ReproducerScript.arguments(run)));
        List<String> versions = new ArrayList<>(List.of(ReproducerScript.requirement(job.toolchain(), "compiler")
                .orElse("a local build, " + job.toolchain().version())));
        job.toolchain().archives().forEach(archive -> versions.add(archive.sha256() + "  " + archive.name()));
        String context = bisection
                .filter(one -> one.state() == Bisection.State.DONE)
                .map(one -> code(List.of(one.summary())).stripTrailing())
                .orElse(
                        miss == null
                                ? "It has not been bisected."
                                : code(List.of("It ran on "
                                                + miss.evidence().device().name() + ", "
                                                + miss.evidence().operatingSystem() + "."))
                                        .stripTrailing());
        if (diagnosis.owner() != Owner.COMPILER && diagnosis.owner() != Owner.UNKNOWN) {
            context += "\n\nThis may be no fault of IREE's: the diagnosis gives its owner as `"
                    + diagnosis.owner().word() + "`.";
        }
        return REPORT.formatted(
                job.toolchain().version(),
                miss == null ? "fails" : "gives wrong numbers",
                job.chip(),
                diagnosis.cause().replace('-', ' '),
                code(Stream.concat(Stream.of(diagnosis.summary()), Stream.ofNullable(failed.reduction()))
                        .toList()),
                code(
                        miss == null
                                ? diagnosis.excerpt()
                                : Stream.of(miss.outcome().summary())
                                        .filter(line -> !diagnosis.summary().contains(line))
                                        .toList()),
                ReproducerScript.NAME,
                code(commands),
                code(versions),
                context);
    }

    /** An indented block, which no text inside it can end. */
    private static String code(List<String> lines) {
        return String.join("\n", lines).indent(4);
    }
}
