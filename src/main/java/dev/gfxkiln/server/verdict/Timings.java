package dev.gfxkiln.server.verdict;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.server.queue.Decision;
import dev.gfxkiln.server.queue.ResultCheck;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.queue.Task;
import jakarta.inject.Singleton;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes timings only from real hardware, whatever a worker says of its device. */
@Singleton
class Timings implements ResultCheck {
    @Override
    public Class<TimeJob.Timed> kind() {
        return TimeJob.Timed.class;
    }

    @Override
    public Function<Task, Decision> check(Task task, Job job, JobResult result, @Nullable Device device) {
        TimeJob.Timed timed = kind().cast(result);
        Device registered = requireNonNull(device);
        ((TimeJob) job).objection(timed, registered).ifPresent(why -> {
            throw new JobFailed("not-hardware", Owner.NODE, why, "Time it on a real device.");
        });
        return locked -> RetryPolicy.done(
                locked,
                new TimeJob.Timed(
                        registered, timed.baseline(), timed.candidates(), timed.kernelMillis(), timed.crashedDevice()));
    }
}
