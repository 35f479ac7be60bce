package dev.gfxkiln.server.fleet;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.validation.DeviceFit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet can do at one moment, and so why a task waits.
 *
 * @param memory for each capability that an online worker offers, that of the largest such worker
 * @param drained the workers that are online but take nothing, which count in nothing else
 * @param pools the chips whose workers start when there is work for them
 */
public record Capacity(
        Map<String, Long> memory,
        boolean discovering,
        List<WorkerStatus.Slot> devices,
        List<Chip> pools,
        List<Drained> drained) {
    private static final Map<String, Need> NEEDS = Map.of(
            Capability.COMPILE.name(), new Need("a worker that compiles", "gfxkiln worker"),
            Capability.IMPORT.name(), new Need("a worker that imports ONNX", "gfxkiln worker --import"),
            Capability.EXPORT.name(), new Need("a worker that exports PyTorch models", "gfxkiln worker --export"));

    /** What has a capability, and the command that starts one. */
    private record Need(String worker, String command) {}

    /** @param how who drained it and why, as a clause */
    public record Drained(String worker, String how, List<String> capabilities, List<Device> devices) {
        String describe() {
            return worker + " " + how + ". `gfxkiln fleet drain --resume " + worker + "` gives it tasks again";
        }
    }

    public enum Prospect {
        /** Something that is online will get to it. */
        ONLINE,
        /** A pool will start a worker for it. */
        POOL,
        /** Nothing happens until somebody acts. */
        NONE
    }

    public record Outlook(Prospect prospect, String reason) {}

    /** Whether the device can validate what is in this queue. One whose chip the catalogue lacks can validate nothing. */
    static boolean fits(Device device, String queue) {
        try {
            return DeviceFit.canRun(device, ChipCatalog.standard().parse(queue));
        } catch (Failure unknownChip) {
            return false;
        }
    }

    /** A build waits for its references as it does for its compiles, since they travel with its bundles. */
    public Outlook forReference(Task reference) {
        return new Outlook(Prospect.ONLINE, "its reference, which waits for " + whyQueued(reference));
    }

    /** What is missing and how to get it. Empty while an online worker offers the capability. */
    public Optional<String> lacking(String capability) {
        if (memory.containsKey(capability)) {
            return Optional.empty();
        }
        Need need = NEEDS.getOrDefault(capability, new Need("a worker that offers " + capability, "gfxkiln worker"));
        return Optional.of(need.worker() + "; "
                + drained.stream()
                        .filter(worker -> worker.capabilities().contains(capability))
                        .findFirst()
                        .map(Drained::describe)
                        .orElse("none is online. Start `" + need.command() + "`"));
    }

    public String whyQueued(Task task) {
        if (task.state() == TaskState.RUNNING) {
            return "its " + task.phase() + " on " + task.worker();
        }
        Optional<String> lacking = lacking(task.queue());
        if (lacking.isPresent()) {
            return lacking.get();
        }
        long largest = memory.getOrDefault(task.queue(), 0L);
        if (task.memoryBytes() > largest) {
            return "a worker with " + mebibytes(task.memoryBytes()) + " for one compile; the largest online has "
                    + mebibytes(largest);
        }
        return "a free worker" + lastTry(task);
    }

    /** @param validation null while the target has none yet */
    public Outlook forValidation(String queue, @Nullable Task validation) {
        if (validation != null && validation.state() == TaskState.FAILED) {
            return new Outlook(Prospect.NONE, "`gfxkiln retry --force`" + lastTry(validation));
        }
        List<WorkerStatus.Slot> matching =
                devices.stream().filter(slot -> fits(slot.device(), queue)).toList();
        List<String> obstacles = matching.stream()
                .flatMap(slot -> obstacle(slot, validation).map(text -> slot.key() + " " + text).stream())
                .toList();
        if (obstacles.size() < matching.size()) {
            return new Outlook(Prospect.ONLINE, "a free " + queue + " device");
        }
        if (discovering) {
            return new Outlook(Prospect.ONLINE, "a worker that is testing its devices");
        }
        Chip chip = ChipCatalog.standard().parse(queue);
        if (matching.isEmpty() && pools.stream().anyMatch(pool -> serves(pool, chip))) {
            return new Outlook(Prospect.POOL, "the " + queue + " pool to start a worker");
        }
        Optional<Drained> resting = drained.stream()
                .filter(worker -> worker.devices().stream().anyMatch(device -> fits(device, queue)))
                .findFirst();
        if (resting.isPresent()) {
            return new Outlook(
                    Prospect.NONE,
                    "a worker with a " + queue + " device; " + resting.get().describe());
        }
        String others =
                obstacles.isEmpty() ? "" : " (" + obstacles.stream().limit(3).collect(joining("; ")) + ")";
        return new Outlook(
                Prospect.NONE,
                "a worker with " + (obstacles.isEmpty() ? "a " : "another ") + queue + " device" + others
                        + ": run `gfxkiln worker` on a machine that has one"
                        + (validation == null ? "" : lastTry(validation)));
    }

    /** A pool that is declared without features is taken to have whichever are asked for. */
    static boolean serves(Chip pool, Chip artifact) {
        Chip device = pool.features().isEmpty()
                ? new Chip(pool.backend(), pool.processor(), artifact.features(), null)
                : pool;
        return artifact.misfit(device).isEmpty();
    }

    private static Optional<String> obstacle(WorkerStatus.Slot slot, @Nullable Task validation) {
        Diagnosis problem = slot.device().problem();
        if (slot.quarantine() != null) {
            return Optional.of("is quarantined");
        }
        if (problem != null) {
            return Optional.of("failed its self-test: " + problem.cause());
        }
        if (!slot.trusted()) {
            return Optional.of("has a token that is not trusted for this chip");
        }
        if (validation == null) {
            return Optional.empty();
        }
        if (!slot.device().kind().decides()
                && (validation.tries().avoid().contains(slot.key())
                        || validation.tries().trialCrashes() >= Task.MAX_CRASHES)) {
            return Optional.of("is " + slot.device().kind().word() + " and grants no level");
        }
        if (slot.device().kind() == Device.Kind.SOFTWARE
                && validation.tries().avoid().contains(Task.SOFTWARE_DEVICES)) {
            return Optional.of("is a software device, and only a real one can settle a miss");
        }
        if (validation.tries().avoid().contains(slot.key())) {
            return Optional.of("has had its try");
        }
        return validation.memoryBytes() > Fleet.memory(slot.device())
                ? Optional.of("has " + mebibytes(slot.device().memoryBytes()) + ", and the weights need "
                        + mebibytes(validation.memoryBytes()))
                : Optional.empty();
    }

    private static String lastTry(Task task) {
        return task.diagnosis() == null
                ? ""
                : ". The last try: " + task.diagnosis().summary();
    }

    private static String mebibytes(long bytes) {
        return (bytes >> 20) + " MiB";
    }
}
