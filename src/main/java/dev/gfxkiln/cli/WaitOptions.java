package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.client.Connection;
import dev.gfxkiln.client.fetch.Revocations;
import dev.gfxkiln.client.report.JunitReport;
import dev.gfxkiln.client.report.MarkdownReport;
import dev.gfxkiln.client.report.Outcome;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How long a command waits for the service's work, and the reports that it leaves. */
final class WaitOptions {
    private static final Pattern DURATION = Pattern.compile("(?i)(\\d{1,9}) ?([smhd]?)");

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Stop waiting after this long, such as 90s, 30m or 2h (the default). The work goes on.")
    private String timeout = "2h";

    @Option(names = "--junit", paramLabel = "FILE", description = "Write JUnit XML, with a test case for each target.")
    private @Nullable Path junit;

    @Option(names = "--markdown", paramLabel = "FILE", description = "Write a summary in Markdown.")
    private @Nullable Path markdown;

    /** Also refuses a report that could not be written, before any time is spent. */
    Duration check() throws IOException {
        Duration limit = duration("--timeout", timeout);
        for (Path report : Stream.of(junit, markdown).filter(Objects::nonNull).toList()) {
            Path folder = Files.createDirectories(requireNonNullElse(report.getParent(), report));
            if (Files.isDirectory(report) || !Files.isWritable(Files.exists(report) ? report : folder)) {
                throw Failure.badInput(report + " cannot be written. Name a file in a folder that you may write to.");
            }
        }
        return limit;
    }

    static Duration duration(String option, String text) {
        Matcher parts = DURATION.matcher(text.strip());
        if (!parts.matches()) {
            throw Failure.badInput(option + ": '" + text + "' is not a time. Write it like 90s, 30m, 2h or 7d.");
        }
        String unit = parts.group(2).isEmpty() ? "S" : parts.group(2);
        return Duration.parse((unit.equalsIgnoreCase("D") ? "P" : "PT") + parts.group(1) + unit);
    }

    /** Follows the build for up to {@code limit}, prints its result and returns the exit code. */
    int finish(
            Subcommand command,
            Terminal terminal,
            Connection service,
            BuildProgress progress,
            Build first,
            Duration limit)
            throws IOException, InterruptedException {
        String url = service.api().url();
        Build build = progress.follow(service, first, limit);
        new Revocations(terminal.home()).hear(build, service.api());
        writeReports(() -> JunitReport.of(build), () -> MarkdownReport.of(build));
        command.print(terminal, BuildSummary.json(build, url), out -> BuildSummary.print(build, url, out));
        if (command.json) {
            BuildSummary.print(build, url, terminal.err());
        }
        return Outcome.exitCode(build);
    }

    void writeReports(Supplier<String> asJunit, Supplier<String> asMarkdown) throws IOException {
        if (junit != null) {
            Files.writeString(junit, asJunit.get());
        }
        if (markdown != null) {
            Files.writeString(markdown, asMarkdown.get());
        }
    }
}
