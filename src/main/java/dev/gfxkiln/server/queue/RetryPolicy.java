package dev.gfxkiln.server.queue;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import java.time.Duration;
import java.util.function.Predicate;

/** Whether a task is tried again, and where. It reads no table and no clock. */
public final class RetryPolicy {
    static final int MAX_FAULTS = 3;
    static final int MAX_LOST_LEASES = 6;

    /** The cause of a task that no worker took. */
    static final String QUEUE_TIMEOUT = "queue-timeout";

    private RetryPolicy() {}

    /** The memory of the worker that had the try, and that of the largest online that could have the next. */
    record Memory(long here, long largest) {}

    /** The task failed because of a worker, or for want of one. */
    public static boolean saysNothingOfTheJob(Diagnosis failure) {
        return failure.owner() == Owner.NODE || failure.cause().equals(QUEUE_TIMEOUT);
    }

    public static Decision done(Task task, JobResult result) {
        return Decision.of(task, "done", TaskState.DONE, null).keeping(result);
    }

    /** A fault of the input fails the task for good. One of the node is tried again, a few times. */
    static Decision failed(Task task, Diagnosis diagnosis, Memory memory) {
        if (task.onDevice()) {
            return notRun(task, diagnosis);
        }
        if (!diagnosis.retryElsewhere()) {
            return Decision.of(task, "failed", TaskState.FAILED, diagnosis);
        }
        Tries tries = task.tries().withFaults(task.tries().faults() + 1).avoiding(requireNonNull(task.worker()));
        boolean outgrewWorker = diagnosis.cause().equals("host-out-of-memory");
        boolean again = tries.faults() < MAX_FAULTS && (!outgrewWorker || memory.largest() > memory.here());
        long needed = again && outgrewWorker ? memory.here() + 1 : task.memoryBytes();
        return new Decision("fault", again ? TaskState.QUEUED : TaskState.FAILED, diagnosis, tries, null, needed);
    }

    /** A device that cannot run a job says nothing of the job, so the task waits for another. */
    public static Decision notRun(Task task, Diagnosis diagnosis) {
        Tries tries = task.tries().withFaults(task.tries().faults() + 1);
        return Decision.of(task, "not run", TaskState.QUEUED, diagnosis)
                .with(
                        tries.faults() < MAX_FAULTS
                                ? tries
                                : tries.withFaults(0).avoiding(requireNonNull(task.device())));
    }

    /** The worker is shutting down, which is nobody's fault. */
    static Decision givenBack(Task task) {
        return Decision.of(task, "given back", TaskState.QUEUED, task.diagnosis());
    }

    static Decision leaseLost(Task task) {
        Tries tries = task.tries().withLostLease();
        Diagnosis diagnosis = Diagnosis.of(
                "worker-lost",
                Owner.NODE,
                "The worker " + task.worker() + " stopped answering while it ran this task (lost " + tries.lostLeases()
                        + " of at most " + MAX_LOST_LEASES + " times).",
                "Look at that worker's log and at its node's memory, then run `gfxkiln retry --force`.");
        TaskState state = tries.lostLeases() < MAX_LOST_LEASES ? TaskState.QUEUED : TaskState.FAILED;
        return Decision.of(task, "lost", state, diagnosis).with(tries);
    }

    static Decision waitedTooLong(Task task, Duration limit) {
        Diagnosis diagnosis = Diagnosis.of(
                QUEUE_TIMEOUT,
                Owner.CAPACITY,
                "No worker took this task in " + limit.toMinutes() + " minutes.",
                "Start more workers, or raise GFXKILN_QUEUE_TIMEOUT_MINUTES, then run `gfxkiln retry`.");
        return Decision.of(task, "never taken", TaskState.FAILED, diagnosis);
    }

    /**
     * Whether a new request needs the task to run again.
     *
     * @param stored whether the store still has a blob
     */
    static boolean mustRunAgain(Task task, boolean force, Predicate<Blob> stored) {
        return switch (task.state()) {
            case QUEUED, RUNNING -> false;
            case CANCELLED -> true;
            // Work on a device fails by losing its workers one after another, which asking again must not repeat.
            case FAILED -> force || !(task.onDevice() || repeats(requireNonNull(task.diagnosis())));
            case DONE ->
                !task.onDevice()
                        && !Blob.within(requireNonNull(task.result())).stream().allMatch(stored);
        };
    }

    /** An unexplained failure is not known to repeat, so the next request may try again. */
    private static boolean repeats(Diagnosis failure) {
        return !failure.retryElsewhere() && failure.owner() != Owner.UNKNOWN;
    }
}
