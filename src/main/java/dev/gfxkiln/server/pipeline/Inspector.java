package dev.gfxkiln.server.pipeline;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.JobFailed;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.limit.HeapBudget;
import dev.gfxkiln.server.queue.Decision;
import dev.gfxkiln.server.queue.ResultCheck;
import dev.gfxkiln.server.queue.RetryPolicy;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.storage.ScratchFiles;
import dev.gfxkiln.vmfb.Vmfb;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads every compiler output on the server, so that {@code inspected} never rests on a worker's word. */
@Singleton
public class Inspector implements ResultCheck {
    /** It is stored, and read again for each target that is validated. This is some 30,000 kernels. */
    private static final int MAX_INSPECTION_BYTES = 8 << 20;

    private final Sql sql;
    private final Blobs blobs;

    Inspector(Sql sql, Blobs blobs) {
        this.sql = sql;
        this.blobs = blobs;
    }

    @Override
    public Class<JobResult.Compiled> kind() {
        return JobResult.Compiled.class;
    }

    @Override
    public Function<Task, Decision> check(Task task, Job job, JobResult result, @Nullable Device device) {
        Vmfb vmfb = inspect(
                ((Job.Compile) job).chip(),
                ((Job.Compile) job).toolchain().version(),
                kind().cast(result).vmfb());
        return locked -> {
            sql.update("UPDATE task SET inspection = ? WHERE id = ?", vmfb, locked.id());
            return RetryPolicy.done(locked, result);
        };
    }

    /** What was read from the target's vmfb. */
    public Optional<Vmfb> ofTarget(long targetId) {
        return jsonOfTarget(targetId).map(json -> Json.read(json, Vmfb.class));
    }

    /** The same as the JSON of {@code gfxkiln inspect}, for those who pass it on or read only a part. */
    public Optional<String> jsonOfTarget(long targetId) {
        return sql.first(
                String.class,
                "SELECT inspection FROM task_wait JOIN task ON task.id = task_id WHERE waiter = ? AND role = ?",
                targetId,
                TargetEntity.COMPILE);
    }

    /** Labels the stored object with its chip, and returns what it holds. Throws {@link JobFailed} if it is not what was asked for. */
    public Vmfb inspect(String asked, String toolchain, Blob output) {
        Chip chip = ChipCatalog.standard().parse(asked);
        try (ScratchFiles.Copy copy = blobs.copy(output)) {
            Vmfb vmfb = read(copy.path());
            Optional<String> wrong = vmfb.notBuiltFor(chip);
            if (wrong.isPresent()) {
                throw new JobFailed(
                        "wrong-target",
                        Owner.MODEL,
                        "The compiler's output is not for " + chip.id() + ": " + wrong.get(),
                        "A target named inside the model wins over the flags. Remove hal.device.targets and any"
                                + " #hal.device.target from the source.");
            }
            blobs.put(
                    copy,
                    Map.of(
                            "chip", chip.withoutCard().id(),
                            "backend", chip.backend().word(),
                            "toolchain", toolchain));
            return vmfb;
        } catch (IOException e) {
            throw Failure.unavailable("The server could not read the vmfb back: " + e.getMessage(), e);
        }
    }

    private static Vmfb read(Path file) throws IOException {
        try {
            Vmfb vmfb = Vmfb.read(file, "The compiler's output", HeapBudget::reserve);
            if (Json.size(vmfb) > MAX_INSPECTION_BYTES) {
                throw Failure.tooLarge("too many names");
            }
            return vmfb;
        } catch (Failure e) {
            if (e.kind() == Failure.Kind.UNAVAILABLE) {
                throw e;
            }
            if (e.kind() == Failure.Kind.TOO_LARGE) {
                throw new JobFailed(
                        "output-too-complex",
                        Owner.MODEL,
                        "The lists of functions, weights and kernels in the compiler's output are larger than the server reads.",
                        "Split the model into several modules.");
            }
            throw new JobFailed(
                    "unreadable-output",
                    Owner.COMPILER,
                    e.message(),
                    "Remove any flag that changes the output's format, or try another toolchain.");
        }
    }
}
