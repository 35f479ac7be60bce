package dev.gfxkiln.worker;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.api.work.Lease;
import dev.gfxkiln.api.work.WorkerOffer;
import dev.gfxkiln.api.work.WorkerStatus;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.validation.Devices;
import dev.gfxkiln.validation.RunSettings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Leases tasks over HTTP and runs them: several that need no device at once, and one at a time on each device. */
public final class Worker {
    private static final long OFFER_PERIOD_MILLIS = 2000;
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(20);

    /** Finds and self-tests the devices that a worker offers. */
    @FunctionalInterface
    public interface Discovery {
        List<Device> find(Devices devices, Toolchain toolchain, Path scratch) throws IOException, InterruptedException;
    }

    private final ApiClient api;
    private final WorkerSettings settings;
    private final RunSettings runs;
    private final ToolchainCache toolchains;
    private final List<JobRunner<?>> runners;
    private final WorkerLog log;
    private final String path;
    private final Map<String, Device> devices = new java.util.concurrent.ConcurrentSkipListMap<>();
    private final Set<Thread> busy = ConcurrentHashMap.newKeySet();
    private final Set<String> selfTestsAsked = ConcurrentHashMap.newKeySet();
    private final CountDownLatch stopping = new CountDownLatch(1);
    private volatile boolean discovering;

    public Worker(ApiClient api, WorkerSettings settings, RunSettings runs, ToolchainCache toolchains, WorkerLog log) {
        this(api, settings, runs, toolchains, JobRunner.standard(settings, toolchains, runs), log);
    }

    public Worker(
            ApiClient api,
            WorkerSettings settings,
            RunSettings runs,
            ToolchainCache toolchains,
            List<JobRunner<?>> runners,
            WorkerLog log) {
        this.runners = runners;
        this.api = api;
        this.settings = settings;
        this.runs = runs;
        this.toolchains = toolchains;
        this.log = log;
        this.path = "/workers/" + Names.require("--name", settings.name());
    }

    /**
     * Works until {@link #stop}, and returns once it has drained. Throws if the server refuses its token or its name.
     *
     * @param discovery {@code Devices::discover}, or null to offer no device
     */
    public void run(@Nullable Discovery discovery) throws IOException, InterruptedException {
        Path scratch = Files.createDirectories(settings.scratch());
        try (FileChannel claim = FileChannel.open(
                scratch.resolveSibling(settings.name() + ".lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE)) {
            if (claim.tryLock() == null) {
                throw Failure.conflict("A worker named " + settings.name() + " already runs from " + settings.folder()
                        + ". Give this one another --name.");
            }
            // What a killed run left.
            Folders.delete(scratch);
            Files.createDirectories(scratch);
            WorkerBlobs blobs = new WorkerBlobs(settings.folder(), api, settings.cacheBytes(), settings.jobTimeLimit());
            LeaseRunner leases = new LeaseRunner(api, settings, blobs, runners, log);
            discovering = discovery != null;
            awaitServer();
            try {
                if (settings.slots() > 0) {
                    spawn("slots", () -> serveSlots(leases));
                }
                if (discovery != null) {
                    spawn(
                            "discovery",
                            () -> discover(
                                    discovery, new DeviceTester(api, path, toolchains, blobs, runs, scratch), leases));
                }
                while (!stopping.await(OFFER_PERIOD_MILLIS, TimeUnit.MILLISECONDS)) {
                    offer();
                }
            } finally {
                drain();
            }
        }
    }

    /** Takes no more tasks. Those under way get the drain time to finish, and are then given back. */
    public void stop() {
        stopping.countDown();
    }

    private boolean active() {
        return stopping.getCount() > 0;
    }

    private void awaitServer() throws InterruptedException {
        if (!offer()) {
            log.note("Waiting for " + api.url() + ".");
            while (active() && !offer()) {
                Thread.sleep(200);
            }
        }
        log.note("Working for " + api.url() + " as " + settings.name() + ", with " + settings.slots() + " slots.");
    }

    /** Returns whether the server answered. */
    private synchronized boolean offer() {
        try {
            WorkerStatus status = api.withTimeout(CALL_TIMEOUT)
                    .put(
                            path + "/offer",
                            new WorkerOffer(
                                    settings.slots(),
                                    capabilities(),
                                    runs.sandbox().memoryLimit(),
                                    runs.sandbox().enabled(),
                                    System.getProperty("os.name") + " " + System.getProperty("os.arch"),
                                    discovering,
                                    List.copyOf(devices.values())),
                            WorkerStatus.class);
            status.devices().stream()
                    .filter(slot -> slot.selfTestAsked() != null)
                    .forEach(slot -> selfTestsAsked.add(slot.device().id()));
            if (settings.healthFile() != null && !discovering && hasRequiredChip()) {
                Files.writeString(settings.healthFile(), "");
                Files.setLastModifiedTime(settings.healthFile(), FileTime.from(Instant.now()));
            }
        } catch (Failure e) {
            if (!e.isTemporary()) {
                throw e;
            }
            return false;
        } catch (IOException e) {
            log.note("Cannot touch the health file: " + e);
        }
        return true;
    }

    private List<String> capabilities() {
        return runners.stream()
                .flatMap(runner -> Stream.ofNullable(settings.slots() > 0 ? runner.tool() : null))
                .map(Capability::name)
                .distinct()
                .sorted()
                .toList();
    }

    private boolean hasRequiredChip() {
        Chip required = settings.requiredChip();
        return required == null
                || devices.values().stream()
                        .filter(device ->
                                device.problem() == null && device.kind().decides())
                        .map(device -> ChipCatalog.standard().parse(device.chip()))
                        .anyMatch(chip -> required.misfit(chip).isEmpty());
    }

    private void serveSlots(LeaseRunner leases) throws InterruptedException {
        Semaphore free = new Semaphore(settings.slots());
        while (active()) {
            free.acquire();
            claim(leases, null)
                    .ifPresentOrElse(
                            lease -> work(lease, () -> leases.work(lease, null, report -> free.release())),
                            free::release);
        }
    }

    private void discover(Discovery discovery, DeviceTester tester, LeaseRunner leases) throws InterruptedException {
        while (active()) {
            try {
                for (Device device : tester.test(discovery::find)) {
                    devices.put(device.id(), device);
                    log.note("Device " + device.name() + " (" + device.chip() + ", "
                            + device.kind().word() + "): "
                            + (device.problem() == null
                                    ? "offered."
                                    : "not offered. " + device.problem().summary() + " "
                                            + device.problem().advice()));
                }
                if (!hasRequiredChip()) {
                    log.note("Not ready: no " + settings.requiredChip() + " device has passed its self-test. Run"
                            + " `gfxkiln doctor` here to see why.");
                }
                discovering = false;
                offer();
                devices.values()
                        .forEach(device -> spawn("device " + device.id(), () -> serveDevice(device, tester, leases)));
                return;
            } catch (IOException | RuntimeException e) {
                discovering = false;
                log.note("Cannot test the devices: " + e.getMessage() + " Trying again in a minute.");
                Thread.sleep(TimeUnit.MINUTES.toMillis(1));
            }
        }
    }

    private void serveDevice(Device device, DeviceTester tester, LeaseRunner leases) throws InterruptedException {
        while (active()) {
            if (selfTestsAsked.contains(device.id())) {
                retest(device, tester);
                reportSelfTest(device);
            }
            if (requireNonNull(devices.get(device.id())).problem() != null) {
                Thread.sleep(OFFER_PERIOD_MILLIS);
                continue;
            }
            Optional<Lease> lease = claim(leases, device.id());
            if (lease.isPresent()) {
                AtomicBoolean crashed = new AtomicBoolean();
                work(
                                lease.get(),
                                () -> leases.work(
                                        lease.get(),
                                        device,
                                        report -> crashed.set(report.result() != null
                                                && report.result().crashedDevice())))
                        .join();
                if (crashed.get()) {
                    retest(device, tester);
                }
            }
        }
    }

    /** The server quarantines a device whose offer turns bad. One that cannot be tested is not trusted either. */
    private void retest(Device device, DeviceTester tester) throws InterruptedException {
        Device tested;
        try {
            tested = tester.test((local, toolchain, scratch) -> local.retest(device, toolchain, scratch));
        } catch (IOException | RuntimeException e) {
            tested = device.withProblem(Diagnosis.of(
                    "self-test-not-run",
                    Owner.NODE,
                    "Its self-test could not run: " + e.getMessage(),
                    "Run `gfxkiln doctor`."));
        }
        devices.put(device.id(), tested);
        log.note("Device " + device.name()
                + (tested.problem() == null
                        ? " passed its self-test."
                        : " failed its self-test, and gets no tasks: "
                                + tested.problem().summary()));
        offer();
    }

    /** If the server does not hear of it, its next answer asks for the test again. */
    private synchronized void reportSelfTest(Device device) {
        selfTestsAsked.remove(device.id());
        try {
            api.withTimeout(CALL_TIMEOUT)
                    .call("POST", path + "/offer/tested?device=" + ApiClient.encode(device.id()), null);
        } catch (Failure e) {
            log.note("Could not report the self-test: " + e.message());
        }
    }

    private Optional<Lease> claim(LeaseRunner leases, @Nullable String device) throws InterruptedException {
        if (!active()) {
            return Optional.empty();
        }
        try {
            return Arrays.stream(api.withTimeout(CALL_TIMEOUT)
                            .post(path + "/claims", new Lease.Claim(device, leases.holds()), Lease[].class))
                    .findFirst();
        } catch (Failure e) {
            // The offer's own loop ends the worker if this is a refusal that will not pass.
            Thread.sleep(500);
            return Optional.empty();
        }
    }

    private Thread work(Lease lease, Runnable work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } finally {
                        busy.remove(Thread.currentThread());
                    }
                },
                "task " + lease.taskId());
        thread.setDaemon(true);
        busy.add(thread);
        thread.start();
        return thread;
    }

    private void drain() throws InterruptedException {
        stop();
        try {
            api.withTimeout(Duration.ofSeconds(2)).call("DELETE", path + "/offer", null);
        } catch (Failure e) {
            log.note("Could not say goodbye: " + e.message());
        }
        joinBusy(settings.drainTime());
        busy.forEach(Thread::interrupt);
        joinBusy(Duration.ofSeconds(4));
    }

    private void joinBusy(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        for (Thread thread : busy) {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        }
    }

    @FunctionalInterface
    private interface Loop {
        void run() throws InterruptedException;
    }

    private static void spawn(String name, Loop loop) {
        Thread thread = new Thread(
                () -> {
                    try {
                        loop.run();
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
    }
}
