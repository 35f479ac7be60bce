package dev.gfxkiln.server.verdict;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.queue.Decision;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.ResultCheck;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.state.TargetWakeups;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the evidence that devices report, and keeps it. */
@Singleton
public class Validations implements ResultCheck {
    private final Sql sql;
    private final FindingStore findings;
    private final TargetWakeups wakeups;

    Validations(Sql sql, FindingStore findings, TargetWakeups wakeups) {
        this.sql = sql;
        this.findings = findings;
        this.wakeups = wakeups;
    }

    @Override
    public Class<JobResult.Validated> kind() {
        return JobResult.Validated.class;
    }

    @Override
    public Function<Task, Decision> check(Task task, Job job, JobResult result, @Nullable Device device) {
        Evidence evidence = vouched(kind().cast(result).evidence(), task, requireNonNull(device));
        return locked -> record(locked, (Job.Validate) job, evidence);
    }

    /** What every try of a target's validation found, oldest first, that of emulators and stand-ins included. */
    public List<Evidence> evidence(TargetEntity target) {
        List<Evidence> own =
                target.compiled == null ? List.of() : sql.list(Evidence.class, """
            SELECT evidence FROM task_wait JOIN attempt USING (task_id)
            WHERE waiter = ? AND role = ? AND evidence IS NOT NULL ORDER BY attempt.id\
            """, target.id, TargetEntity.VALIDATE);
        return Stream.concat(requireNonNullElse(target.broughtEvidence, List.<Evidence>of()).stream(), own.stream())
                .toList();
    }

    /** Queues, behind all else, what passed in these queues on another driver, for any device but those in {@code avoid}. */
    public void repeatOn(String driverVersion, List<String> queues, List<String> avoid) {
        sql.update("""
            UPDATE task SET state = 'QUEUED', queued_at = now(), avoid = ?, faults = 0, lost_leases = 0, crashes = 0, priority = ?
            WHERE state = 'DONE' AND diagnosis IS NULL AND queue = ANY (?) AND driver_version IS DISTINCT FROM ? AND EXISTS (
                SELECT 1 FROM task_wait JOIN target ON target.id = waiter
                WHERE task_id = task.id AND role = ? AND target.state = 'PUBLISHED')\
            """, avoid, Requester.BACKGROUND, queues, driverVersion, TargetEntity.VALIDATE);
    }

    private Decision record(Task task, Job.Validate job, Evidence evidence) {
        sql.update(
                "UPDATE attempt SET evidence = ? WHERE id = (SELECT lease FROM task WHERE id = ?)",
                evidence,
                task.id());
        Decision decision = ValidationPolicy.decide(task, evidence);
        if (decision.result() != null) {
            sql.update(
                    "UPDATE task SET driver_version = ? WHERE id = ?",
                    evidence.device().driverVersion(),
                    task.id());
            if (findings.record(task.id(), task.buildId(), job, evidence)) {
                wakeups.vmfb(job.vmfb().sha256());
            }
        }
        return decision;
    }

    /** The evidence with the worker and the device that really held the lease, whatever it says itself. */
    private static Evidence vouched(Evidence evidence, Task task, Device device) {
        boolean passed = evidence.verdict() == Evidence.Verdict.PASSED;
        if (passed ? evidence.level() == null || evidence.diagnosis() != null : evidence.diagnosis() == null) {
            throw Failure.badInput("Evidence has a level when it passed, and a diagnosis when it did not.");
        }
        if (evidence.level() == Level.VERIFIED
                && evidence.checks().stream().noneMatch(check -> check.passed() && check.runs() > 0)) {
            throw Failure.badInput("Evidence cannot be 'verified' when no check ran and passed.");
        }
        if (passed && evidence.checks().stream().anyMatch(check -> check.missed() && !check.informs())) {
            throw Failure.badInput("Evidence cannot have passed when one of its checks missed.");
        }
        ObjectNode tree = Json.MAPPER.valueToTree(evidence);
        tree.put("worker", task.worker()).set("device", Json.MAPPER.valueToTree(device));
        return Json.MAPPER.convertValue(tree, Evidence.class);
    }
}
