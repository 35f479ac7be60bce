package dev.gfxkiln.server.triage;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.document.Texts;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The shell script that runs one compile again, and for a wrong result the module too, with nothing but pip. */
final class ReproducerScript {
    static final String NAME = "reproduce.sh";

    private static final String SCRIPT = """
        #!/bin/sh
        # Repeats a failure, and exits 0 only if it is gone. Set IREE_COMPILE to use your own compiler.
        set -eu
        cd -- "$(dirname -- "$0")"

        if [ -z "${IREE_COMPILE:-}" ]; then
        %s
        fi

        status=0
        "$IREE_COMPILE" %s >compile.log 2>&1 || status=$?
        cat compile.log >&2
        # The compiler exits 0 after some errors, such as a transform library that does not load.
        if [ "$status" -eq 0 ] && grep -Eq '(^|: )(error|ERROR):' compile.log; then
          status=1
        fi
        %sexit "$status"
        """;

    private static final String RUN = """
        [ "$status" -eq 0 ] || exit "$status"
        if [ -z "${IREE_RUN_MODULE:-}" ]; then
        %s
        fi
        "$IREE_RUN_MODULE" %s || status=$?
        """;
    private static final String INSTALL = """
          %1$s=$PWD/%2$s
          if [ ! -x "$%1$s" ]; then
            python3 -m pip install --quiet --no-deps --no-compile --upgrade --target %3$s %4$s >&2
          fi\
        """;

    private static final String NO_RELEASE = """
          echo %s "is the operator's own build of IREE. Set %s to its %s." >&2
          exit 2\
        """;

    private ReproducerScript() {}

    static String of(Reductions.Case failure) {
        Job.Compile job = failure.compile();
        String run = ReproducerRun.of(failure)
                .map(call -> RUN.formatted(
                        install(job.toolchain(), "runtime", "iree/_runtime_libs/iree-run-module"), arguments(call)))
                .orElse("");
        return SCRIPT.formatted(
                install(job.toolchain(), "compiler", "iree/compiler/_mlir_libs/iree-compile"), arguments(job), run);
    }

    /** Each wheel gets a folder of its own, since pip replaces a package that two of them share. */
    private static String install(ToolchainRef toolchain, String part, String path) {
        String tool = path.substring(path.lastIndexOf('/') + 1);
        String variable = tool.toUpperCase(Locale.ROOT).replace('-', '_');
        return requirement(toolchain, part)
                .map(requirement -> INSTALL.formatted(variable, part + "/" + path, part, Texts.shellWord(requirement)))
                .orElse(NO_RELEASE.formatted(Texts.shellWord(toolchain.version()), variable, tool));
    }

    static String arguments(ReproducerRun run) {
        return run.arguments().stream().map(Texts::shellWord).collect(joining(" \\\n  "));
    }

    static String arguments(Job.Compile job) {
        return Stream.of(
                        List.of(Compiler.INPUT),
                        job.flags().stream().map(Texts::shellWord).toList(),
                        List.of("-o " + Compiler.OUTPUT))
                .flatMap(List::stream)
                .collect(joining(" \\\n  "));
    }

    /** What pip calls the wheel of the compiler or the runtime; empty for a local build. */
    static Optional<String> requirement(ToolchainRef toolchain, String part) {
        return toolchain.archives().stream()
                .filter(archive -> archive.extension().equals("whl"))
                .map(archive -> archive.name().split("-"))
                .filter(parts -> parts.length > 2 && parts[0].endsWith(part))
                .map(parts -> parts[0].replace('_', '-') + "==" + parts[1])
                .findFirst();
    }
}
