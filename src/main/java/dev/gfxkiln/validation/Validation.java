package dev.gfxkiln.validation;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.check.Check;
import dev.gfxkiln.api.check.CheckOutcome;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.PlannedCheck;
import dev.gfxkiln.api.check.Timing;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One artifact on one device: load it, run its checks and its matrix, and time it. It records as it goes. */
final class Validation {
    /** Nobody asked for a guessed check, so it gets less of a device's time. */
    private static final int GUESS_BUDGET_DIVISOR = 4;

    private final Workspace workspace;
    private final Compiler compiler;
    private final Job.Validate job;
    private final Device device;
    private final JobContext context;
    private final Instant deadline;

    final List<CheckOutcome> outcomes = new ArrayList<>();
    final List<Timing> timings = new ArrayList<>();
    final List<String> notes;

    private final List<CheckRun> passed = new ArrayList<>();
    private final Set<String> disagreeing = new LinkedHashSet<>();
    private @Nullable Diagnosis fault;

    Validation(Workspace workspace, Compiler compiler, Job.Validate job, Device device, JobContext context) {
        this.workspace = workspace;
        this.compiler = compiler;
        this.job = job;
        this.device = device;
        this.context = context;
        this.notes = new ArrayList<>(job.notes());
        // Half of the job's time is kept for what must run once whatever the budget.
        this.deadline = Instant.now().plus(context.timeLimit().dividedBy(2));
    }

    Level run() throws IOException, InterruptedException, RunFailed {
        String uri = DeviceListing.locate(workspace, device);
        Program program = Program.stage(workspace, context.blobs().get(job.vmfb()), job.weights(), context.blobs());
        Runner runner = runner(program, List.of("--device=" + uri));
        load(runner, program, uri);
        List<CheckRun> trials = new ArrayList<>();
        for (String skipped : job.skipFunctions()) {
            CheckTensors.function(program.contents().functions(), skipped);
        }
        for (PlannedCheck check : job.checks()) {
            if (lacksItsGuess(check, program.contents())) {
                notes.add(Texts.sentence(check.check().function() + " did not run: " + check.note()));
            } else {
                trials.add(new CheckRun(workspace, program.contents(), check, context.blobs()));
            }
        }
        if (!program.splatted().isEmpty()) {
            notes.add("No weights were given for " + Program.quoted(program.splatted())
                    + ", so it was loaded with zeros in their place, and no check ran.");
            return Level.LOADED;
        }
        if (trials.isEmpty() && notes.isEmpty()) {
            notes.add("There is no check, so nothing was compared.");
        }
        for (CheckRun trial : trials) {
            if (decide(trial, runner, "")) {
                passed.add(trial);
            }
        }
        List<CheckRun> compared = trials.stream().filter(CheckRun::hasReference).toList();
        if (!job.matrix().isEmpty()) {
            runMatrix(program, uri, compared);
        }
        if (fault != null) {
            throw new RunFailed(Evidence.Verdict.REJECTED, fault);
        }
        time(
                runner,
                trials.stream()
                        .filter(trial -> passed.contains(trial) || !trial.hasReference())
                        .toList());
        return isVerified(program.contents()) ? Level.VERIFIED : Level.LOADED;
    }

    /** A check that names no inputs asks for seeded ones, which could not be made. */
    private static boolean lacksItsGuess(PlannedCheck planned, Vmfb vmfb) throws RunFailed {
        Check check = planned.check();
        return check.namesNoTensor()
                && !CheckTensors.declaredInputs(CheckTensors.function(vmfb.functions(), check.function()))
                        .isEmpty();
    }

    /** Every check was compared and matched, and every function that is not skipped has one that proves something. */
    private boolean isVerified(Vmfb vmfb) throws IOException {
        boolean everyCheckCounts = passed.size() == job.checks().size();
        Set<String> proved = new HashSet<>();
        Map<String, String> unproved = new LinkedHashMap<>();
        for (CheckRun trial : passed) {
            String function = trial.invocation().function();
            if (trial.expectsNoNumber()) {
                everyCheckCounts = false;
                notes.add(function + " returned only NaN or infinity, as its reference does, which proves nothing.");
            } else {
                trial.whyNoProof().ifPresentOrElse(why -> unproved.put(function, why), () -> proved.add(function));
            }
        }
        unproved.keySet().removeAll(proved);
        unproved.forEach((function, why) -> notes.add(function + " matched, but " + why + ", which proves nothing."));
        List<String> left = Coverage.without(
                        vmfb.functions(),
                        Stream.concat(proved.stream(), job.skipFunctions().stream())
                                .toList())
                .stream()
                .map(function -> function.name())
                .toList();
        if (!proved.isEmpty() && !left.isEmpty()) {
            notes.add("Not every public function was proved. Write a check for " + String.join(", ", left)
                    + ", or leave them out with skipFunctions in the spec.");
        }
        return everyCheckCounts && !proved.isEmpty() && left.isEmpty();
    }

    /** Code that does not fit is offered to the driver for the sake of its answer, but proves nothing either way. */
    private void load(Runner runner, Program program, String uri) throws IOException, InterruptedException, RunFailed {
        Optional<String> misfit = DeviceFit.misfit(
                device, ChipCatalog.standard().parse(job.compile().chip()));
        try {
            runner.load();
        } catch (RunFailed e) {
            if (e.diagnosis().owner() == Owner.MODEL
                    && job.weights().isEmpty()
                    && !program.contents().parametersComplete()) {
                throw RunFailed.notRun(
                        "weights-needed",
                        Owner.REQUEST,
                        "The module reads weights whose names cannot be found in it, so zeros cannot stand in for"
                                + " them: "
                                + e.getMessage(),
                        "Give its weights in the spec.");
            }
            boolean blameless = misfit.isPresent() && e.verdict() == Evidence.Verdict.REJECTED;
            throw blameless ? new RunFailed(Evidence.Verdict.NOT_RUN, e.diagnosis()) : e;
        }
        if (misfit.isPresent()) {
            throw RunFailed.notRun(
                    "wrong-chip",
                    Owner.MISMATCH,
                    "The vmfb does not fit " + device.name() + ": " + misfit.get() + ".",
                    "Fetch or build it for " + device.chip() + ".");
        }
        context.say("Loaded on " + uri + " (" + device.name() + ")"
                + (program.splatted().isEmpty() ? "" : ", with zeros for weights"));
    }

    /** Runs a check on the published bytes, and says whether it passed. */
    private boolean decide(CheckRun trial, Runner runner, String cell)
            throws IOException, InterruptedException, RunFailed {
        CheckRun.Result result;
        try {
            result = trial.run(runner, until(trial));
        } catch (RunFailed e) {
            record(trial.outcome(0, trial.invocation().function() + " did not finish: " + e.getMessage()), cell, false);
            throw trial.isGuess()
                    ? e.advising(
                            MissDiagnosis.waysOnFromAGuess(trial.invocation().function()))
                    : e;
        }
        CheckOutcome outcome = record(result.outcome(), cell, false);
        Diagnosis wrong = result.fault();
        if (wrong == null) {
            if (!outcome.passed()) {
                notes.add(Texts.sentence(outcome.summary()));
            }
        } else if (fault == null) {
            fault = Diagnosis.of(wrong.cause(), wrong.owner(), Texts.sentence(outcome.summary()), wrong.advice());
        }
        return outcome.passed();
    }

    private void runMatrix(Program published, String uri, List<CheckRun> trials)
            throws IOException, InterruptedException, RunFailed {
        if (trials.isEmpty()) {
            notes.add("The matrix did not run: no check has a reference.");
            return;
        }
        Matrix matrix = new Matrix(workspace, job, notes);
        List<Matrix.Choice> runs = matrix.runs(device.driver(), uri);
        for (Matrix.Choice run : runs.subList(1, runs.size())) {
            for (CheckRun trial : trials) {
                String cell = String.join(", ", run.labels());
                if (decide(trial, runner(published, run.arguments()), cell) != passed.contains(trial)) {
                    disagreeing.add("[" + cell + "]");
                }
            }
        }
        for (Matrix.Rebuild build : matrix.rebuilds()) {
            inform(build, runs, trials);
        }
        if (!disagreeing.isEmpty()) {
            notes.add("Warning: these cells of the matrix disagree with the ordinary run: "
                    + String.join(" ", disagreeing) + ".");
        }
    }

    /** Cells that need another compile: whatever happens in them is only reported. */
    private void inform(Matrix.Rebuild build, List<Matrix.Choice> runs, List<CheckRun> trials)
            throws IOException, InterruptedException {
        String name = String.join(", ", build.labels());
        Duration left = Duration.between(Instant.now(), deadline);
        if (left.isNegative()) {
            notes.add("[" + name + "] did not run: the job's time ran out.");
            return;
        }
        try {
            JobContext sources =
                    build.inlined() ? Inlining.sources(job.compile().source(), context, workspace) : context;
            Path vmfb = LocalCompile.run(compiler, build.compile(), sources, left, workspace.newPrivate());
            Program program =
                    Program.stage(workspace, vmfb, build.inlined() ? Map.of() : job.weights(), context.blobs());
            if (!program.splatted().isEmpty()) {
                notes.add("[" + name + "] did not run: the compiler left weights outside the module.");
                return;
            }
            for (Matrix.Choice run : runs) {
                String cell = Stream.concat(build.labels().stream(), run.labels().stream())
                        .collect(joining(", "));
                for (CheckRun trial : trials) {
                    CheckOutcome outcome = trial.run(runner(program, run.arguments()), until(trial))
                            .outcome();
                    if (record(outcome, cell, true).passed() != passed.contains(trial)) {
                        disagreeing.add("[" + cell + "]");
                    }
                }
            }
        } catch (JobFailed e) {
            // Notes are signed and served, and the compiler's own words can quote the source.
            context.say(e.diagnosis().summary());
            notes.add("[" + name + "] did not compile (" + e.diagnosis().cause() + ").");
        } catch (RunFailed e) {
            notes.add("Warning: [" + name + "] did not finish: " + e.getMessage());
        }
    }

    private void time(Runner runner, List<CheckRun> trials) throws IOException, InterruptedException, RunFailed {
        Set<String> timed = new HashSet<>();
        for (CheckRun trial : trials) {
            String function = trial.invocation().function();
            if (!timed.add(function)) {
                continue;
            }
            if (workspace.toolchain().find("iree-benchmark-module").isEmpty()
                    || Instant.now().isAfter(deadline)) {
                notes.add(function + " was not timed: "
                        + (Instant.now().isAfter(deadline)
                                ? "the job's time ran out."
                                : "this IREE has no iree-benchmark-module."));
                continue;
            }
            try {
                Timing timing = runner.benchmark(trial.invocation());
                timings.add(timing);
                context.say(String.format(
                        Locale.ROOT,
                        "%s takes %.3f ms, with a spread of %.3f ms",
                        function,
                        timing.medianMillis(),
                        timing.spreadMillis()));
            } catch (RunFailed e) {
                // The tool aborts on any error, such as that of a function which cannot be called twice.
                // Lavapipe can report a lost device while it is timed, and has no hardware to put at risk.
                if (device.kind() != Device.Kind.SOFTWARE && e.faultedTheDevice()) {
                    throw e;
                }
                notes.add(function + " was not timed: " + e.getMessage());
            }
        }
    }

    private Instant until(CheckRun trial) {
        Duration budget = workspace.settings().checkBudget().dividedBy(trial.isGuess() ? GUESS_BUDGET_DIVISOR : 1);
        return Collections.min(List.of(Instant.now().plus(budget), deadline));
    }

    private CheckOutcome record(CheckOutcome outcome, String cell, boolean informs) throws IOException {
        CheckOutcome placed = cell.isEmpty() ? outcome : outcome.inCell(cell, informs);
        outcomes.add(placed);
        context.say(placed.summary());
        return placed;
    }

    private Runner runner(Program program, List<String> deviceArguments) {
        return new Runner(workspace, program, job.compile().chip(), device, deviceArguments, context.log());
    }
}
