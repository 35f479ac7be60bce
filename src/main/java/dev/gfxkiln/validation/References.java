package dev.gfxkiln.validation;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Check;
import dev.gfxkiln.api.Job;
import dev.gfxkiln.api.JobResult;
import dev.gfxkiln.api.PlannedCheck;
import dev.gfxkiln.api.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.iree.Compiler;
import dev.gfxkiln.iree.JobContext;
import dev.gfxkiln.iree.Toolchain;
import dev.gfxkiln.iree.ToolchainCache;
import dev.gfxkiln.tensor.Statistics;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes the outputs that checks with no {@code expect} are held to, by running the model on this machine's CPU. */
public final class References {
    private static final Duration GUESS_COMPILE_LIMIT = Duration.ofMinutes(5);
    private static final Duration GUESS_RUN_LIMIT = Duration.ofMinutes(1);

    /** Inputs around zero come first; a model with a root or a logarithm gets positive ones next. */
    private static final List<Double> LOWEST_GUESSES = List.of(-1.0, 0.1);

    private final ToolchainCache toolchains;
    private final RunSettings settings;

    public References(ToolchainCache toolchains, RunSettings settings) {
        this.toolchains = toolchains;
        this.settings = settings;
    }

    /** Why no reference can be made, where any chip's vmfb of the model shows it. Asking first saves a compile. */
    public static Optional<String> whyNone(Vmfb vmfb, Map<String, List<Blob>> weights, List<Check> checks) {
        Set<String> missing = Program.missingScopes(vmfb, weights);
        if (!missing.isEmpty()) {
            return Optional.of("there are no weights for " + Program.quoted(missing));
        }
        return checks.isEmpty() && Guesses.signatures(vmfb).isEmpty()
                ? Optional.of("no function declares static float inputs alone, of at most 256 MiB")
                : Optional.empty();
    }

    /**
     * One planned check for each of the job's, in order, or the guessed ones when it has none. What the model does not
     * allow comes back as a note.
     *
     * @throws JobFailed when this node is at fault, so that another may try
     */
    public JobResult.Referenced run(Job.Reference job, JobContext context) throws IOException, InterruptedException {
        if (!job.checks().isEmpty()
                && job.checks().stream().noneMatch(check -> check.expect().isEmpty())) {
            return without(job, "");
        }
        boolean guessing = job.checks().isEmpty();
        Toolchain toolchain = toolchains.get(job.compile().toolchain(), context.blobs());
        // A reference must not owe anything to an emulator.
        RunSettings real = settings.unemulated(guessing ? GUESS_RUN_LIMIT : settings.runLimit());
        try (Workspace workspace = new Workspace(toolchain, real, context.folder())) {
            Duration half = context.timeLimit().dividedBy(2);
            Duration limit = guessing ? Collections.min(List.of(half, GUESS_COMPILE_LIMIT)) : half;
            Path vmfb = LocalCompile.run(
                    new Compiler(toolchains, settings.sandbox()),
                    job.compile(),
                    context,
                    limit,
                    workspace.newPrivate());
            Program program = Program.stage(workspace, vmfb, job.weights(), context.blobs());
            Optional<String> obstacle = whyNone(program.contents(), job.weights(), job.checks());
            if (obstacle.isPresent()) {
                return without(job, obstacle.get());
            }
            Maker maker = new Maker(workspace, program, job.compile().chip(), context);
            if (guessing) {
                return maker.guess();
            }
            List<PlannedCheck> planned = new ArrayList<>();
            for (Check check : job.checks()) {
                planned.add(
                        check.expect().isEmpty()
                                ? maker.make(check, PlannedCheck.Reference.GENERATED, context.blobs())
                                : PlannedCheck.asWritten(check, ""));
            }
            return new JobResult.Referenced(planned, List.of());
        } catch (JobFailed e) {
            return without(job, "it does not compile for the CPU: " + unlessTheNodes(e.diagnosis()));
        } catch (RunFailed e) {
            return without(job, unlessTheNodes(e.diagnosis()));
        }
    }

    private static JobResult.Referenced without(Job.Reference job, String why) {
        String note = "no reference could be made, because " + why;
        return new JobResult.Referenced(
                job.checks().stream()
                        .map(check -> PlannedCheck.asWritten(check, note))
                        .toList(),
                job.checks().isEmpty() ? List.of(noGuess("", note)) : List.of());
    }

    private static String noGuess(String function, String why) {
        return "The spec has no check" + (function.isEmpty() ? "" : " of " + function) + ", and on seeded inputs " + why
                + (why.endsWith(".") ? "" : ".");
    }

    /** A reference is made once and shared, so a fault of this node must not stand as the answer. */
    private static String unlessTheNodes(Diagnosis diagnosis) {
        if (diagnosis.owner() == Owner.NODE) {
            throw new JobFailed(diagnosis);
        }
        return diagnosis.summary();
    }

    private record Maker(Workspace workspace, Program program, String chip, JobContext context) {
        JobResult.Referenced guess() throws IOException, InterruptedException {
            List<PlannedCheck> checks = new ArrayList<>();
            List<String> notes = new ArrayList<>();
            Instant until = Instant.now().plus(GUESS_RUN_LIMIT);
            for (Map.Entry<String, List<TensorType>> function :
                    Guesses.signatures(program.contents()).entrySet()) {
                String why = "the time for guesses ran out";
                PlannedCheck found = null;
                for (Iterator<Double> lowest = LOWEST_GUESSES.iterator();
                        found == null && lowest.hasNext() && Instant.now().isBefore(until); ) {
                    List<TensorValue> inputs = new ArrayList<>();
                    Map<Blob, Path> files = new HashMap<>();
                    for (Tensor input : Guesses.inputs(function.getValue(), lowest.next(), workspace)) {
                        Blob blob = Blob.of(input.file());
                        files.put(blob, input.file());
                        inputs.add(new TensorValue(null, blob, input.type().toString()));
                    }
                    Check check = new Check(function.getKey(), inputs, List.of(), null, null, null, false);
                    PlannedCheck planned =
                            make(check, PlannedCheck.Reference.GUESSED, blob -> requireNonNull(files.get(blob)));
                    if (planned.note() == null) {
                        for (Path file : files.values()) {
                            context.outputs().put(file);
                        }
                        found = planned;
                    } else {
                        why = planned.note();
                    }
                }
                if (found == null) {
                    notes.add(noGuess(function.getKey(), why));
                } else {
                    checks.add(found);
                }
            }
            return new JobResult.Referenced(checks, notes);
        }

        PlannedCheck make(Check check, PlannedCheck.Reference origin, BlobSource inputs)
                throws IOException, InterruptedException {
            List<Tensor> results;
            try {
                Runner runner = new Runner(
                        workspace, program, chip, Host.cpu(), List.of("--device=" + Drivers.CPU), context.log());
                results = runner.run(Invocation.of(workspace, program.contents(), check, inputs));
            } catch (RunFailed e) {
                return PlannedCheck.asWritten(
                        check, "no reference could be made on the CPU: " + unlessTheNodes(e.diagnosis()));
            }
            boolean informative = false;
            for (Tensor result : results) {
                Statistics statistics = Statistics.of(result);
                if (statistics.nonFinite() > 0 && !check.allowNonFinite()) {
                    return PlannedCheck.asWritten(
                            check, "the CPU's reference has NaN or infinity, which proves nothing");
                }
                informative |= statistics.isInformative();
            }
            if (!informative) {
                return PlannedCheck.asWritten(check, "the CPU's reference is constant, which proves nothing");
            }
            List<TensorValue> expect = new ArrayList<>();
            for (Tensor result : results) {
                expect.add(new TensorValue(
                        null,
                        context.outputs().put(result.file()),
                        result.type().toString()));
            }
            return new PlannedCheck(
                    new Check(
                            check.function(),
                            check.inputs(),
                            expect,
                            check.atol(),
                            check.rtol(),
                            check.repeats(),
                            check.allowNonFinite()),
                    origin,
                    null);
        }
    }
}
