package dev.gfxkiln.server.pipeline;

import dev.gfxkiln.api.build.Repair;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.ReduceJob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.Remedies;
import dev.gfxkiln.profile.Remedy;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.bundle.ServedBundles;
import dev.gfxkiln.server.database.Notifications;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.search.ReductionSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.settings.ServerSettings;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.RepairStep;
import dev.gfxkiln.server.step.ValidateStep;
import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** Repairs targets with flags, and remembers what worked. Use it under the model's lock. */
@Singleton
@Startup
public class Repairs {
    /** The notification that follows a target's wish for offers. */
    public static final String OFFERS_TOPIC = "offers";

    private final Sql sql;
    private final ModelSources sources;
    private final ServedBundles served;
    private final Searches searches;
    private final Notifications notifications;
    private final Remedies remedies;

    Repairs(
            Sql sql,
            ModelSources sources,
            ServedBundles served,
            Searches searches,
            Notifications notifications,
            ServerSettings settings) {
        this.sql = sql;
        this.sources = sources;
        this.served = served;
        this.searches = searches;
        this.notifications = notifications;
        this.remedies = settings.remediesFile().map(Remedies.shipped()::after).orElseGet(Remedies::shipped);
    }

    /** When it is done, the target has the repaired plan, whose compile is in the cache. */
    Answer<Repair> ofCompile(BuildPass pass, TargetEntity target, Follower follower, Diagnosis failure) {
        return repair(pass, target, follower, failure, false, (results, job, compiled) -> new Answer.Done<>(compiled));
    }

    /** The same for a vmfb that missed a check. Each trial must pass that very validation. */
    Answer<Repair> ofNumbers(
            BuildPass pass, TargetEntity target, Follower follower, Job.Validate missed, Diagnosis failure) {
        return repair(pass, target, follower, failure, true, (results, compile, compiled) -> {
            Job.Validate job = missed.of(compile, compiled.vmfb());
            return ValidateStep.passes(results, RepairStep.role(job), job);
        });
    }

    /** Whether wrong numbers could be repaired. Bytes that have been served cannot be replaced. */
    boolean mayReplace(BuildPass pass, TargetEntity target, BundleEntity bundle) {
        return !pass.request().noRepair()
                && !target.stopped
                && !against(Remedy.WRONG_NUMBERS, target, target.plan.flags()).isEmpty()
                && (pass.build().trial || !served.hasServed(bundle, target.vmfb()));
    }

    /** Whether the device's numbers were steadily wrong, against something other than IREE. */
    static boolean showsWrongNumbers(Evidence evidence) {
        Diagnosis why = evidence.diagnosis();
        return why != null
                && why.owner() == Owner.COMPILER
                && !why.cause().equals("flaky")
                && evidence.checks().stream()
                        .anyMatch(check -> check.missed()
                                && check.runs() > 0
                                && !check.informs()
                                && check.source() != null
                                && check.source().isIndependent());
    }

    /** No flag helps, so has changes to the request tried, and a failed compile made small. */
    void giveUp(BuildPass pass, TargetEntity target, Diagnosis failure) {
        BuildEntity build = pass.build();
        boolean ireeFailed =
                failure.owner() == Owner.COMPILER || failure.cause().equals("unsupported-op");
        if (!ireeFailed || pass.request().noRepair() || build.trial || target.stopped) {
            return;
        }
        target.awaitsOffers = true;
        notifications.publish(OFFERS_TOPIC);
        if (target.compiled == null) {
            searches.start(
                    new ReductionSearch(new ReduceJob(target.compileJob())),
                    target.id,
                    new Requester(build.submittedBy, build.id, Requester.BACKGROUND, false));
        }
    }

    private Answer<Repair> repair(
            BuildPass pass,
            TargetEntity target,
            Follower follower,
            Diagnosis failure,
            boolean ran,
            RepairStep.Proof proof) {
        if (pass.request().noRepair() || failure.owner() != Owner.COMPILER) {
            return new Answer.Failed<>(failure);
        }
        Job.Compile failing = target.compileJob();
        RepairStep step = new RepairStep(
                target.plan,
                failing.source(),
                failure,
                (next, flags) ->
                        against(ran && next.equals(failure) ? Remedy.WRONG_NUMBERS : next.cause(), target, flags),
                signature -> learnt(signature, pass.build()),
                proof);
        Answer<Repair> answer = follow(failing.key(), step, follower);
        target.repairing = answer instanceof Answer.Wait ? failure.cause() : null;
        if (!(answer instanceof Answer.Wait)) {
            follower.dropTrials();
        }
        if (answer instanceof Answer.Done<Repair> done) {
            target.plan = target.plan.repaired(done.value().addedFlags());
            target.repair = target.repair == null ? done.value() : target.repair.and(done.value());
            follower.retire(TargetEntity.COMPILE);
        }
        return answer;
    }

    /** The first repair of a compile stands, whatever has been learnt or added to the remedies since. */
    private Answer<Repair> follow(String key, RepairStep step, Follower follower) {
        Optional<Repair> settled = sql.first(Repair.class, "SELECT repair FROM settled_repair WHERE key = ?", key);
        if (settled.isPresent()) {
            Repair repair = new Repair(settled.get().addedFlags(), settled.get().reasons(), 1);
            Answer<Repair> again = follower.run(
                    results -> step.trial(results, repair.addedFlags()).then(passed -> new Answer.Done<>(repair)));
            return again instanceof Answer.Failed<Repair> failed && !RetryPolicy.saysNothingOfTheJob(failed.diagnosis())
                    ? new Answer.Failed<>(step.failure())
                    : again;
        }
        return follower.run(step).then(found -> {
            if (sql.update("INSERT INTO settled_repair VALUES (?, ?) ON CONFLICT DO NOTHING", key, found.repair())
                    == 0) {
                return follow(key, step, follower);
            }
            for (RepairStep.Applied applied : found.applied()) {
                sql.update(
                        "INSERT INTO learnt_remedy VALUES (?, ?) ON CONFLICT DO NOTHING",
                        applied.signature(),
                        applied.remedy().flag());
            }
            return new Answer.Done<>(found.repair());
        });
    }

    /** As of the build's submission, so that its targets do not depend on each other's pace. */
    private List<String> learnt(String signature, BuildEntity build) {
        return sql.strings(
                "SELECT flag FROM learnt_remedy WHERE signature = ? AND learnt < ?", signature, build.created);
    }

    private List<Remedy> against(String cause, TargetEntity target, List<Flag> flags) {
        return remedies.against(
                cause,
                target.subject(),
                flags,
                () -> sources.facts(target.compileJob().source()).hasF64());
    }
}
