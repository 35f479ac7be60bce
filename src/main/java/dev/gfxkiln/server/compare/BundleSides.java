package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.compare.Speed;
import dev.gfxkiln.api.compare.TargetChange;
import dev.gfxkiln.api.work.JobResult;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.BundleEntity;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import dev.gfxkiln.server.storage.Blobs;
import dev.gfxkiln.server.storage.ScratchFiles;
import dev.gfxkiln.server.verdict.Validations;
import dev.gfxkiln.vmfb.Kernel;
import dev.gfxkiln.vmfb.Vmfb;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads one side of a pair, and holds two against each other. */
@Singleton
class BundleSides {
    private static final int ROUNDS = 9;

    private final Sql sql;
    private final Validations validations;
    private final Blobs blobs;

    BundleSides(Sql sql, Validations validations, Blobs blobs) {
        this.sql = sql;
        this.validations = validations;
        this.blobs = blobs;
    }

    /**
     * One module of a bundle, as the build that speaks for the bundle has it.
     *
     * @param contender null unless it has passed its checks on real hardware
     */
    record Built(
            TargetEntity target, TimeJob.@Nullable Contender contender, List<TimeJob.Call> calls, List<String> notes) {}

    /** By module. Empty if there is no such bundle, or retention has removed it. */
    Map<String, Built> read(@Nullable Long bundleId) {
        return sql.snapshot(() -> {
            Map<String, Built> modules = new LinkedHashMap<>();
            BundleEntity bundle = bundleId == null ? null : BundleEntity.findById(bundleId);
            if (bundle != null) {
                BuildEntity build = BuildEntity.require(bundle.buildId);
                build.targets().stream()
                        .filter(target -> target.bundleId == bundle.id)
                        .forEach(target -> modules.put(target.module, built(build, target)));
            }
            return modules;
        });
    }

    /** The timings that can tell the two apart, by module. */
    static Map<String, TimeJob> timings(Map<String, Built> before, Map<String, Built> after, String occasion) {
        Map<String, TimeJob> jobs = new TreeMap<>();
        before.forEach((module, old) -> {
            Built fresh = after.get(module);
            if (fresh == null || old.contender() == null || fresh.contender() == null || sameCode(old, fresh)) {
                return;
            }
            Set<String> functions =
                    fresh.calls().stream().map(TimeJob.Call::function).collect(Collectors.toSet());
            List<TimeJob.Call> calls = old.calls().stream()
                    .filter(call -> functions.contains(call.function()))
                    .toList();
            if (!calls.isEmpty()) {
                // The new bundle runs wherever the old one does.
                jobs.put(
                        module,
                        new TimeJob(
                                old.target().plan.chip(),
                                old.contender(),
                                List.of(fresh.contender()),
                                calls,
                                ROUNDS,
                                false,
                                false,
                                occasion));
            }
        });
        return jobs;
    }

    List<TargetChange> compare(
            BundlePair pair, Map<String, Built> before, Map<String, Built> after, Map<String, Speed> speeds) {
        return Sets.union(before.keySet(), after.keySet()).stream()
                .map(module -> {
                    ChangeRules.Standing old = before.containsKey(module) ? standing(before.get(module)) : null;
                    ChangeRules.Standing fresh = after.containsKey(module) ? standing(after.get(module)) : null;
                    if (old == null || fresh == null) {
                        return pair.change(
                                module,
                                ChangeRules.alone(old, fresh, pair.oldBundle() == null || pair.newBundle() == null),
                                null,
                                old == null ? null : old.side(),
                                fresh == null ? null : fresh.side());
                    }
                    Speed speed = speeds.get(module);
                    ChangeRules.Sorted sorted = ChangeRules.sort(old, fresh, speed);
                    return new TargetChange(
                            pair.name(),
                            pair.version(),
                            pair.variant(),
                            module,
                            pair.chip(),
                            sorted.change(),
                            Texts.shortened(sorted.detail().strip(), 1000),
                            sorted.passed(),
                            fresh.failure() == null ? null : fresh.failure().quoting(List.of()),
                            fresh.repair(),
                            speed,
                            lacking(old.flags(), fresh.flags()),
                            lacking(fresh.flags(), old.flags()),
                            old.side(),
                            fresh.side());
                })
                .toList();
    }

    TargetChange.Side side(TargetEntity target) {
        Optional<Blob> file = Optional.ofNullable(target.compiled).map(JobResult.Compiled::vmfb);
        Optional<Vmfb> vmfb = file.flatMap(this::inspect);
        return new TargetChange.Side(
                target.buildId,
                target.id,
                target.toolchain,
                target.standing(),
                target.level,
                file.map(Blob::sha256).orElse(null),
                file.map(Blob::size).orElse(null),
                vmfb.map(Vmfb::dispatches).orElse(null),
                vmfb.map(Vmfb::kernels)
                        .filter(kernels -> kernels.stream().anyMatch(kernel -> kernel.vgprSpills() != null))
                        .map(kernels ->
                                kernels.stream().mapToInt(Kernel::spills).sum())
                        .orElse(null),
                target.compileMillis);
    }

    private static boolean sameCode(Built before, Built after) {
        return before.target().vmfb().sha256().equals(after.target().vmfb().sha256())
                && before.target().toolchain.equals(after.target().toolchain);
    }

    private static List<String> lacking(List<String> flags, List<String> among) {
        return among.stream().filter(flag -> !flags.contains(flag)).toList();
    }

    private Built built(BuildEntity build, TargetEntity target) {
        List<Evidence> evidence = validations.evidence(target);
        boolean timeable = target.state == TargetState.PUBLISHED
                && evidence.stream()
                        .anyMatch(run -> run.verdict() == Evidence.Verdict.PASSED
                                && run.device().kind() == Device.Kind.HARDWARE);
        return new Built(
                target,
                timeable
                        ? new TimeJob.Contender(target.plan.toolchain(), target.vmfb(), target.weightsIn(build.request))
                        : null,
                TimeJob.Call.of(requireNonNullElse(target.checks, List.of())),
                evidence.isEmpty()
                        ? List.of("No " + target.deviceQueue + " device has run it.")
                        : evidence.get(evidence.size() - 1).notes());
    }

    private ChangeRules.Standing standing(Built built) {
        TargetEntity target = built.target();
        record Repaired(Diagnosis diagnosis, boolean ran) {}
        // A repair retires the role of the task that it got past.
        Optional<Repaired> repaired = target.repair == null || target.diagnosis != null
                ? Optional.empty()
                : sql.first(Repaired.class, """
                SELECT diagnosis, on_device AS ran FROM task_wait JOIN task ON task.id = task_id
                WHERE waiter = ? AND role ~ '^(compile|validate):' AND diagnosis IS NOT NULL ORDER BY task_wait.id\
                """, target.id);
        return new ChangeRules.Standing(
                side(target),
                repaired.map(Repaired::diagnosis).orElse(target.diagnosis),
                repaired.map(Repaired::ran).orElse(target.compiled != null),
                target.repair,
                target.plan.arguments(),
                String.join(" ", built.notes()));
    }

    /** From the bytes, since what an earlier release stored of a vmfb has fewer figures. One that is lost has none. */
    private Optional<Vmfb> inspect(Blob file) {
        try (ScratchFiles.Copy copy = blobs.copy(file)) {
            return Optional.of(Vmfb.read(copy.path()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (Failure e) {
            if (e.isTemporary()) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
