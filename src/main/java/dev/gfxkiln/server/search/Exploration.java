package dev.gfxkiln.server.search;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.KernelsJob;
import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.profile.AddedFlags;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.tuning.TuningSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pass of an {@link ExploreSearch} over its results. Sets of flags are timed only once all have compiled, so that
 * the compiles do not disturb a CPU's times.
 */
public final class Exploration {
    /** A kernel is dispatched this often in a row, so that its time stands out from that of calling it. */
    private static final int REPEATS = 16;

    private static final double WORTH_KEEPING = 0.97;
    private static final double WORTH_TUNING = 0.02;
    private static final int MAX_KERNELS_TUNED = 8;
    private static final int MODELS_IN_A_JOB = 4;
    private static final int KERNELS_IN_A_JOB = 8;

    private final ExploreSearch search;
    private final Results results;
    private final List<Lead> leads;
    private final List<Tuning.Trial> trials = new ArrayList<>();
    private final List<Tuning.KernelTime> kernelTimes = new ArrayList<>();
    private final List<TimeJob> wanted = new ArrayList<>();
    private final List<ExploreSearch.Remembered> learnt = new ArrayList<>();
    private @Nullable String card;

    /** The best that is known for one module. */
    private static final class Lead {
        final TuningBaseline baseline;
        final Map<List<String>, Double> shares = new LinkedHashMap<>();
        final Map<KernelsJob.Kernel, Choice> choices = new LinkedHashMap<>();
        double untunedMillis;
        List<String> flags = List.of();
        double share = 1;

        Lead(TuningBaseline baseline) {
            this.baseline = baseline;
        }

        double millis() {
            double saved =
                    choices.values().stream().mapToDouble(Choice::savedMillis).sum();
            // Kernels that are timed alone can add up to more than the model takes.
            return Math.max(untunedMillis * share - saved, untunedMillis * share / 20);
        }
    }

    private record Choice(String config, double savedMillis) {}

    /** A kernel, with the vmfb and the time that it has with the compiler's own config. */
    private record Profiled(Lead lead, KernelsJob.Kernel kernel, Blob vmfb, double millis) {}

    /** What is timed against a baseline, or why it is not. */
    private record Entry(String what, @Nullable Blob vmfb, String problem, DoubleConsumer onShare) {}

    Exploration(ExploreSearch search, Results results) {
        this.search = search;
        this.results = results;
        this.leads = search.modules().stream().map(Lead::new).toList();
    }

    public List<Tuning.Trial> trials() {
        return trials;
    }

    public List<Tuning.KernelTime> kernelTimes() {
        return kernelTimes.stream()
                .sorted(Comparator.comparingDouble(kernel -> -kernel.millis()))
                .toList();
    }

    public List<TimeJob> wanted() {
        return wanted;
    }

    /** The best config of each kernel whose candidates have all had their turn. */
    public List<ExploreSearch.Remembered> learnt() {
        return learnt;
    }

    /** Null until something has been timed. */
    public @Nullable String card() {
        return card;
    }

    /** By module. */
    public Map<String, Double> untunedMillis() {
        return leads.stream().collect(Collectors.toMap(lead -> lead.baseline.module(), lead -> lead.untunedMillis));
    }

    public double bestMillis() {
        return leads.stream().mapToDouble(Lead::millis).sum();
    }

    public List<ProofSearch.Proposal> proposals() {
        return leads.stream()
                .map(lead -> new ProofSearch.Proposal(
                        lead.baseline,
                        lead.flags,
                        lead.choices.entrySet().stream()
                                .map(choice -> new SpecJob.Entry(
                                        choice.getKey().name(),
                                        choice.getKey().matcher(),
                                        choice.getValue().config()))
                                .toList()))
                .toList();
    }

    Answer<?> run() {
        return each(leads, this::measure)
                .then(measured -> tryFlags(lead -> lead.baseline.flagSets()))
                .then(single -> tryFlags(Exploration::combinations))
                .then(combined -> each(
                        leads.stream()
                                .filter(lead -> lead.baseline.takesKernelChoices())
                                .toList(),
                        this::profile))
                .then(profiles -> tune(profiles.stream().flatMap(List::stream).toList()));
    }

    private Answer<Lead> measure(Lead lead) {
        TuningBaseline module = lead.baseline;
        return time(module, module.running(module.vmfb()), List.of(), module.calls(), 3, !module.takesKernelChoices())
                .then(timed -> {
                    lead.untunedMillis = timed.baseline().median();
                    timed.kernelMillis()
                            .forEach((name, millis) ->
                                    kernelTimes.add(new Tuning.KernelTime(module.module(), name, millis)));
                    return new Answer.Done<>(lead);
                });
    }

    private Answer<?> tryFlags(Function<Lead, List<List<String>>> sets) {
        return each(
                        leads,
                        lead -> each(
                                sets.apply(lead),
                                flags -> entry(
                                        String.join(" ", flags),
                                        lead.baseline.compile(lead.baseline.mlir(), flags, null),
                                        share -> keep(lead, flags, share))))
                .then(entries -> each(
                        leads,
                        lead -> race(
                                lead,
                                lead.baseline.running(lead.baseline.vmfb()),
                                entries.get(leads.indexOf(lead)),
                                lead.baseline.calls(),
                                MODELS_IN_A_JOB,
                                3)));
    }

    private static void keep(Lead lead, List<String> flags, double share) {
        lead.shares.put(flags, share);
        if (share < lead.share * WORTH_KEEPING) {
            lead.share = share;
            lead.flags = flags;
        }
    }

    /** The best set, with each other that gained by itself and sets other flags. */
    private static List<List<String>> combinations(Lead lead) {
        return lead.shares.entrySet().stream()
                .filter(set -> set.getValue() < WORTH_KEEPING)
                .map(Map.Entry::getKey)
                .filter(set -> set.stream()
                        .noneMatch(flag -> lead.flags.stream().anyMatch(best -> AddedFlags.setTheSame(flag, best))))
                .map(set -> Stream.concat(lead.flags.stream(), set.stream()).toList())
                .toList();
    }

    /** The kernels that matter. A model whose kernels cannot be found or run alone keeps what its flags gained. */
    private Answer<List<Profiled>> profile(Lead lead) {
        TuningBaseline module = lead.baseline;
        TimeJob.Call call = module.calls().get(0);
        KernelsJob job =
                new KernelsJob(module.compile(module.mlir(), lead.flags, null), call.function(), call.inputs());
        return results.of(job.key(), KernelsJob.Found.class, job)
                .orElse(failure -> new KernelsJob.Found(List.of()))
                .then(found -> each(
                        found.kernels(),
                        kernel -> compiled(alone(lead, kernel, null))
                                .then(compiled -> time(
                                                module,
                                                lone(module, compiled.vmfb()),
                                                List.of(),
                                                calls(kernel),
                                                1,
                                                false)
                                        .then(timed -> new Answer.Done<>(Optional.of(new Profiled(
                                                lead,
                                                kernel,
                                                compiled.vmfb(),
                                                timed.baseline().median() / REPEATS * kernel.calls())))))
                                .orElse(failure -> Optional.empty())))
                .then(timed -> {
                    List<Profiled> all = timed.stream()
                            .flatMap(Optional::stream)
                            .sorted(Comparator.comparingDouble(one -> -one.millis))
                            .toList();
                    all.forEach(one ->
                            kernelTimes.add(new Tuning.KernelTime(module.module(), one.kernel.name(), one.millis)));
                    return new Answer.Done<>(all.stream()
                            .filter(one -> one.millis > WORTH_TUNING * lead.untunedMillis * lead.share)
                            .limit(MAX_KERNELS_TUNED)
                            .toList());
                });
    }

    /** Each is timed as soon as its candidates have compiled, so a short budget goes to those that matter most. */
    private Answer<?> tune(List<Profiled> kernels) {
        return each(
                kernels,
                one -> each(
                                candidates(one.kernel),
                                candidate -> entry(
                                        one.kernel.name() + ": " + candidate.description(),
                                        alone(one.lead, one.kernel, candidate.spec()),
                                        share -> choose(one, candidate, share)))
                        .then(entries -> race(
                                one.lead,
                                lone(one.lead.baseline, one.vmfb),
                                entries,
                                calls(one.kernel),
                                KERNELS_IN_A_JOB,
                                1))
                        .then(raced -> {
                            Optional.ofNullable(one.lead.choices.get(one.kernel))
                                    .ifPresent(best -> learnt.add(new ExploreSearch.Remembered(
                                            one.kernel.key(), requireNonNull(card), best.config())));
                            return new Answer.Done<>(one);
                        }));
    }

    /** Only the best, if an earlier tuning has tried them all on this card. */
    private List<KernelsJob.Candidate> candidates(KernelsJob.Kernel kernel) {
        return kernel.candidates().stream()
                .filter(candidate -> search.remembered()
                        .contains(new ExploreSearch.Remembered(kernel.key(), requireNonNull(card), candidate.config())))
                .findFirst()
                .map(List::of)
                .orElse(kernel.candidates());
    }

    private static void choose(Profiled one, KernelsJob.Candidate candidate, double share) {
        if (share < WORTH_KEEPING) {
            one.lead.choices.merge(
                    one.kernel,
                    new Choice(candidate.config(), one.millis * (1 - share)),
                    (old, rival) -> rival.savedMillis > old.savedMillis ? rival : old);
        }
    }

    private Answer<Entry> entry(String what, Job.Compile job, DoubleConsumer onShare) {
        return compiled(job)
                .then(compiled -> new Answer.Done<>(
                        Objects.equals(compiled.specMatches().get(TuningSpec.FILE), 0)
                                ? new Entry(what, null, "the spec did not apply", onShare)
                                : new Entry(what, compiled.vmfb(), "", onShare)))
                .orElse(failure -> new Entry(what, null, "it does not compile (" + failure.cause() + ")", onShare));
    }

    /** Times the entries that have code of their own, a few in each job, and records how each fared. */
    private Answer<List<TimeJob.Timed>> race(
            Lead lead,
            TimeJob.Contender baseline,
            List<Entry> entries,
            List<TimeJob.Call> calls,
            int inAJob,
            int rounds) {
        Set<String> seen = new HashSet<>(Set.of(baseline.vmfb().sha256()));
        List<Entry> distinct = new ArrayList<>();
        for (Entry entry : entries) {
            if (entry.vmfb != null && seen.add(entry.vmfb.sha256())) {
                distinct.add(entry);
            } else {
                record(lead, entry, entry.vmfb == null ? entry.problem : "it gives no new code");
            }
        }
        return each(Lists.partition(distinct, inAJob), group -> {
            List<TimeJob.Contender> rivals = group.stream()
                    .map(entry ->
                            new TimeJob.Contender(baseline.toolchain(), requireNonNull(entry.vmfb), baseline.weights()))
                    .toList();
            return time(lead.baseline, baseline, rivals, calls, rounds, false).then(timed -> {
                for (int i = 0; i < group.size(); i++) {
                    TimeJob.Samples samples = timed.candidates().get(i);
                    String outcome = samples.problem();
                    if (outcome == null) {
                        double share = samples.median() / timed.baseline().median();
                        group.get(i).onShare.accept(share);
                        outcome = String.format(Locale.ROOT, "%.2f times as fast", 1 / share);
                    }
                    record(lead, group.get(i), outcome);
                }
                return new Answer.Done<>(timed);
            });
        });
    }

    private void record(Lead lead, Entry entry, String outcome) {
        double untuned = leads.stream().mapToDouble(each -> each.untunedMillis).sum();
        trials.add(new Tuning.Trial(lead.baseline.module(), entry.what, outcome, bestMillis() / untuned));
    }

    private Answer<TimeJob.Timed> time(
            TuningBaseline module,
            TimeJob.Contender baseline,
            List<TimeJob.Contender> rivals,
            List<TimeJob.Call> calls,
            int rounds,
            boolean profile) {
        TimeJob job = new TimeJob(
                module.plan().chip(),
                baseline,
                rivals,
                calls,
                rounds,
                profile,
                true,
                search.stopwatch().occasion());
        return search.stopwatch().time(results, job, wanted::add).then(timed -> {
            card = requireNonNullElse(card, timed.device().name());
            return new Answer.Done<>(timed);
        });
    }

    private Answer<JobResult.Compiled> compiled(Job.Compile job) {
        return results.of(job.key(), JobResult.Compiled.class, job);
    }

    private static Job.Compile alone(Lead lead, KernelsJob.Kernel kernel, @Nullable Blob spec) {
        List<String> flags = new ArrayList<>(lead.flags);
        flags.add("--iree-hal-benchmark-dispatch-repeat-count=" + REPEATS);
        return lead.baseline.compile(kernel.model(), flags, spec);
    }

    private static TimeJob.Contender lone(TuningBaseline module, Blob vmfb) {
        return new TimeJob.Contender(module.plan().toolchain(), vmfb, Map.of());
    }

    private static List<TimeJob.Call> calls(KernelsJob.Kernel kernel) {
        return List.of(new TimeJob.Call("main", List.of(), kernel.shapes(), 0));
    }

    private static <T, R> Answer<List<R>> each(List<T> values, Function<T, Answer<R>> step) {
        return Answer.all(values.stream().map(step).toList());
    }
}
