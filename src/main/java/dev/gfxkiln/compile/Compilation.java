package dev.gfxkiln.compile;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnoser;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Facts;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.mlir.MlirScreen;
import dev.gfxkiln.mlir.ModelText;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.sandbox.ToolFailures;
import dev.gfxkiln.sandbox.ToolResult;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The runs of iree-compile that one target takes, in a folder that holds its inputs, within one time limit. */
final class Compilation {
    private final Job.Compile job;
    private final JobContext context;
    private final Toolchain toolchain;
    private final Sandbox sandbox;
    private final Path work;
    private final List<String> warnings = new ArrayList<>();
    private List<String> input = List.of(Compiler.INPUT);
    private Duration spent = Duration.ZERO;
    private long peakMemory;

    Compilation(Job.Compile job, JobContext context, Toolchain toolchain, Sandbox sandbox, Path work) {
        this.job = job;
        this.context = context;
        this.toolchain = toolchain;
        this.sandbox = sandbox;
        this.work = work;
    }

    JobResult.Compiled run(@Nullable FrontEnds frontEnds, boolean moreToCome) throws IOException, InterruptedException {
        boolean whole = job.flags().stream().noneMatch(flag -> flag.matches("--?compile-(to|from)=.*"));
        screenInputs();
        context.say("iree-compile " + Compiler.INPUT + " " + String.join(" ", job.flags()) + " -o " + Compiler.OUTPUT);
        if (whole && frontEnds != null && frontEnds.provide(job, work, moreToCome ? this::makeFrontEnd : null)) {
            context.say("Resuming after the abi phase, which this model's chips share.");
            input = List.of(FrontEnds.FILE, "--compile-from=abi");
        }

        Diagnostics diagnostics = new Diagnostics();
        ToolResult result =
                run(call(job.flags(), Compiler.OUTPUT).log(context.log()).onLine(diagnostics));
        Path vmfb = work.resolve(Compiler.OUTPUT);
        if (!result.succeeded() || diagnostics.firstError().isPresent() || !Folders.isPlainFile(vmfb)) {
            throw new JobFailed(explain(result, diagnostics.firstError().orElse("")));
        }
        if (whole) {
            requireAFunction(vmfb);
        }
        Blob stored = context.outputs().put(vmfb);
        warnings.addAll(diagnostics.warnings());
        Map<String, Integer> matches = whole ? countMatches() : Map.of();
        return new JobResult.Compiled(stored, matches, List.copyOf(warnings), sandbox.enabled(), peakMemory);
    }

    /** Compiles any file of the folder with more flags, and returns the failure if there is one. */
    Optional<Diagnosis> attempt(String file, List<String> more, String output, Consumer<String> printed)
            throws IOException, InterruptedException {
        input = List.of(file);
        Diagnostics diagnostics = new Diagnostics();
        ToolResult result =
                run(call(Stream.concat(job.flags().stream(), more.stream()).toList(), output)
                        .onLine(diagnostics.andThen(printed)));
        Optional<String> error = diagnostics.firstError();
        return result.succeeded() && error.isEmpty()
                ? Optional.empty()
                : Optional.of(explain(result, error.orElse("")));
    }

    /** With no sandbox, the compiler is given only text in which nothing names a file outside its folder. */
    void screenInputs() throws IOException, InterruptedException {
        if (!sandbox.enabled()) {
            screen(Compiler.INPUT, job.source().name());
            for (Blob attachment : job.attachments()) {
                // A spec's name ends in .mlir or .mlirbc. The other attachments are weights to inline.
                if (attachment.extension().startsWith("mlir")) {
                    screen(attachment.name(), attachment.name());
                }
            }
        }
    }

    private void screen(String file, String name) throws IOException, InterruptedException {
        if (ModelText.isBytecode(work.resolve(file))) {
            String why = name + " is bytecode, which IREE " + toolchain.version()
                    + " has no iree-opt to turn into text for screening";
            turnIntoText(file, toolchain.find("iree-opt").orElseThrow(() -> needsSandbox(why)));
        }
        Optional<String> found = MlirScreen.apply(work.resolve(file));
        if (found.isPresent()) {
            throw needsSandbox(name + " uses " + found.get() + ", which can reach the worker's files");
        }
    }

    private JobFailed needsSandbox(String why) {
        return new JobFailed(
                "needs-sandbox",
                Owner.NODE,
                why + ", and the worker has no sandbox: " + sandbox.reason() + ".",
                "Build it where bubblewrap or Landlock works. `gfxkiln doctor` tests a machine.");
    }

    private void turnIntoText(String file, Path optimizer) throws IOException, InterruptedException {
        Path text = Files.createTempFile(work, "text", ".mlir").toAbsolutePath();
        List<String> command = List.of(
                optimizer.toString(),
                "./" + file,
                "--mlir-print-op-generic",
                "--mlir-print-debuginfo",
                "-o",
                text.toString());
        ToolResult result =
                run(new ToolCall(work, command).timeLimit(context.timeLimit().minus(spent)));
        if (!result.succeeded()) {
            // Its locations are not screened yet, so any line but the first may be quoted from the file that one names.
            String first = result.output().lines().findFirst().orElse("");
            context.say(first);
            throw new JobFailed(explain(
                    new ToolResult(
                            result.exitCode(), result.exceeded(), first, result.peakMemoryBytes(), result.elapsed()),
                    first));
        }
        Files.move(text, work.resolve(file), StandardCopyOption.REPLACE_EXISTING);
    }

    /** A front end with anything to say is not shared: the whole compile says it again, in this target's own log. */
    private boolean makeFrontEnd(List<String> flags) throws IOException, InterruptedException {
        ToolResult result = run(call(flags, FrontEnds.FILE));
        return result.succeeded() && result.output().isBlank();
    }

    /** Comments alone, or private functions alone, compile without complaint. */
    private void requireAFunction(Path vmfb) {
        boolean empty;
        try {
            empty = Vmfb.read(vmfb, "The compiler's output").functions().isEmpty();
        } catch (Failure e) {
            throw new JobFailed(
                    "vmfb-damaged", Owner.REQUEST, e.message(), "Drop any flag that changes the output's format.");
        }
        if (empty) {
            throw new JobFailed(
                    "model-empty",
                    Owner.MODEL,
                    job.source().name() + " has no public function, so its vmfb could do nothing.",
                    "Export the model again, and check that the file is whole.");
        }
    }

    private Map<String, Integer> countMatches() throws IOException, InterruptedException {
        List<String> specs = SpecMatches.named(job.flags());
        if (specs.isEmpty()) {
            return Map.of();
        }
        String applied = specs.get(specs.size() - 1);
        Map<String, Integer> matches = new TreeMap<>();
        for (String spec : specs) {
            if (!spec.equals(applied) && matches.put(spec, 0) == null) {
                warn(spec + " was ignored: IREE applies one spec or library, and here that is " + applied + ".");
            }
        }
        SpecMatches counter = new SpecMatches();
        ToolResult result = run(call(SpecMatches.countingFlags(job.flags()), "/dev/null")
                .outputLimit(Long.MAX_VALUE)
                .onLine(counter));
        if (!result.succeeded()) {
            // No number at all is better than one that could be wrong, and a profile may depend on it.
            throw new JobFailed(explain(result, ""));
        }
        matches.put(applied, counter.count());
        if (counter.count() == 0) {
            warn(applied + " matched no dispatch, so the code is not tuned.");
        } else {
            context.say(applied + " configured " + counter.count()
                    + (counter.count() == 1 ? " dispatch." : " dispatches."));
        }
        return matches;
    }

    private ToolCall call(List<String> flags, String output) {
        List<String> command = new ArrayList<>(input);
        command.addAll(flags);
        if (Versions.within(toolchain.version(), "<2.9")
                && !SpecMatches.named(flags).isEmpty()) {
            // On several threads, 20240410.859 now and then hangs, or leaves a transform library unapplied.
            command.add("--mlir-disable-threading");
        }
        Collections.addAll(command, "-o", output);
        return toolchain
                .compile(work, command)
                .environment(Map.of("IREE_COMPILER_TASK_COUNT", String.valueOf(context.threads())))
                .timeLimit(context.timeLimit().minus(spent));
    }

    private ToolResult run(ToolCall call) throws IOException, InterruptedException {
        ToolResult result = sandbox.run(call);
        spent = spent.plus(result.elapsed());
        peakMemory = Math.max(peakMemory, result.peakMemoryBytes());
        return result;
    }

    private Diagnosis explain(ToolResult result, String error) throws IOException {
        Optional<Diagnosis> limit = ToolFailures.ofLimit("iree-compile", result, sandbox);
        if (limit.isPresent()) {
            return limit.get();
        }
        Path source = work.resolve(Compiler.INPUT);
        if (Folders.isPlainFile(source) && ModelText.isCutOff(source, error)) {
            return Diagnosis.of(
                            "model-cut-off",
                            Owner.MODEL,
                            job.source().name() + " is cut off: it ends after "
                                    + job.source().size() + " bytes, in the middle of the model.",
                            "Export, copy or download it again.")
                    .quoting(List.of(error));
        }
        // Thousands of warnings can push the first error out of the output that is kept.
        String log = result.output().contains(error) ? result.output() : error + "\n" + result.output();
        Diagnosis diagnosis = Diagnoser.standard()
                .diagnose(log, new Facts(result.exitCode(), result.timedOut(), job.chip(), null, toolchain.version()));
        String summary = error.isEmpty() ? "iree-compile wrote no vmfb." : "iree-compile reported an error.";
        return diagnosis.owner() != Owner.NONE
                ? diagnosis
                : Diagnosis.of("unknown", Owner.UNKNOWN, summary, "Read the target's log.")
                        .quoting(error.lines().toList());
    }

    private void warn(String warning) throws IOException {
        warnings.add(warning);
        context.say(warning);
    }
}
