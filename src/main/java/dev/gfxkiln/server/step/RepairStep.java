package dev.gfxkiln.server.step;

import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.Remedy;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.queue.Waits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Looks for the fewest remedies that get a target past a failure. Trials run side by side, but their results are taken
 * in one order, so the answer does not depend on which ends first. It fails with the first failure if none helps.
 *
 * @param remedies those to try for a failure of a compile with these flags, likeliest first
 * @param learnt the flags that have got other models past a failure, by its signature
 * @param proof what a trial must pass once it has compiled
 */
public record RepairStep(
        CompilePlan plan,
        Blob mlir,
        Diagnosis failure,
        BiFunction<Diagnosis, List<Flag>, List<Remedy>> remedies,
        Function<String, List<String>> learnt,
        Proof proof)
        implements Step<RepairStep.Found> {
    public static final int MAX_TRIALS = 12;

    private static final int AT_ONCE = 3;

    @FunctionalInterface
    public interface Proof {
        Answer<?> of(Results results, Job.Compile compile, JobResult.Compiled compiled);
    }

    /** @param signature that of the failure for which it was added */
    public record Applied(Remedy remedy, String signature) {}

    public record Found(List<Applied> applied, int trials) {
        public Repair repair() {
            return new Repair(
                    flags(applied),
                    applied.stream().map(one -> one.remedy().why()).toList(),
                    trials);
        }
    }

    @Override
    public Answer<Found> next(Results results) {
        Trials trials = new Trials(results);
        return trials.search(List.of(), failure)
                .then(found -> found.isEmpty()
                        ? new Answer.Failed<List<Applied>>(unrepaired(trials.tried.size()))
                        : trials.cutDown(found))
                .then(needed -> new Answer.Done<>(new Found(needed, trials.tried.size())));
    }

    /** Tries just these flags. */
    public Answer<?> trial(Results results, List<String> flags) {
        Job.Compile job = compile(flags);
        return results.of(role(job), JobResult.Compiled.class, job)
                .then(compiled -> proof.of(results, job, compiled).then(passed -> new Answer.Done<>(compiled)));
    }

    public static String role(Job job) {
        return Waits.TRIAL + job.key();
    }

    private Job.Compile compile(List<String> flags) {
        return Job.Compile.of(plan.repaired(flags), mlir);
    }

    private Diagnosis unrepaired(int trials) {
        return trials == 0
                ? failure
                : failure.withAdvice(
                        "No remedy helped, in " + trials + (trials == 1 ? " trial. " : " trials. ") + failure.advice());
    }

    private static List<String> flags(List<Applied> applied) {
        return applied.stream().map(one -> one.remedy().flag()).toList();
    }

    private static List<Applied> plus(List<Applied> applied, Remedy remedy, Diagnosis failure) {
        return Stream.concat(applied.stream(), Stream.of(new Applied(remedy, failure.signature())))
                .toList();
    }

    private final class Trials {
        private final Results results;
        private final Set<Set<String>> tried = new HashSet<>();

        Trials(Results results) {
            this.results = results;
        }

        /** Empty when nothing helps. A remedy that leads to another failure is kept, and that one is searched for. */
        Answer<List<Applied>> search(List<Applied> applied, Diagnosis current) {
            List<Remedy> candidates = new ArrayList<>(
                    remedies.apply(current, plan.repaired(flags(applied)).flags()));
            List<String> known = candidates.isEmpty() ? List.of() : learnt.apply(current.signature());
            candidates.sort(Comparator.comparing(remedy -> !known.contains(remedy.flag())));
            for (int i = 0; i < candidates.size() && tried.size() < MAX_TRIALS; i++) {
                List<Applied> more = plus(applied, candidates.get(i), current);
                Answer<Optional<Diagnosis>> outcome = outcome(more);
                if (outcome instanceof Answer.Wait<Optional<Diagnosis>> wait
                        && !known.contains(candidates.get(i).flag())) {
                    Map<String, Job> jobs = new LinkedHashMap<>(wait.jobs());
                    candidates.stream()
                            .skip(i + 1L)
                            .limit(AT_ONCE - 1)
                            .map(later -> compile(flags(plus(applied, later, current))))
                            .forEach(job -> jobs.put(role(job), job));
                    return new Answer.Wait<>(jobs);
                }
                Answer<List<Applied>> found = outcome.then(next -> next.isEmpty()
                        ? new Answer.Done<>(more)
                        : more.stream()
                                        .anyMatch(one -> one.signature()
                                                .equals(next.get().signature()))
                                ? new Answer.Done<List<Applied>>(List.of())
                                : search(more, next.get()));
                if (!(found instanceof Answer.Done<List<Applied>> done
                        && done.value().isEmpty())) {
                    return found;
                }
            }
            return new Answer.Done<>(List.of());
        }

        /** A later remedy may have made an earlier one needless. The last is needed: the trial before it failed. */
        Answer<List<Applied>> cutDown(List<Applied> found) {
            Answer<List<Applied>> needed = new Answer.Done<>(found);
            for (Applied doubtful : found.subList(0, found.size() - 1)) {
                needed = needed.then(all -> {
                    List<Applied> rest =
                            all.stream().filter(one -> !one.equals(doubtful)).toList();
                    return outcome(rest).then(next -> new Answer.Done<>(next.isEmpty() ? rest : all));
                });
            }
            return needed;
        }

        /** The trial's failure, if any. One that says nothing of the flags ends the repair, or luck would choose them. */
        private Answer<Optional<Diagnosis>> outcome(List<Applied> applied) {
            tried.add(Set.copyOf(flags(applied)));
            Answer<?> answer = trial(results, flags(applied));
            return answer instanceof Answer.Failed<?> failed && !RetryPolicy.saysNothingOfTheJob(failed.diagnosis())
                    ? new Answer.Done<>(Optional.of(failed.diagnosis()))
                    : answer.then(passed -> new Answer.Done<>(Optional.empty()));
        }
    }
}
