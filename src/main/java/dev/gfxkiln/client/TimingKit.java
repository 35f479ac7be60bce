package dev.gfxkiln.client;

import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.toolchain.ToolchainRef;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.validation.DeviceFit;
import dev.gfxkiln.validation.Devices;
import dev.gfxkiln.validation.Drivers;
import dev.gfxkiln.validation.RunSettings;
import dev.gfxkiln.validation.Validator;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A folder that carries timing jobs to a machine that cannot reach the service, and their results back. */
public record TimingKit(Path folder) {
    private static final String JOBS = "jobs.json";
    private static final String TIMINGS = "timings.json";
    private static final Duration TIME_LIMIT = Duration.ofHours(24);

    record Jobs(int formatVersion, long tuning, List<TimeJob> jobs) {}

    /** @param timings by the keys of their jobs */
    public record Timings(int formatVersion, long tuning, Map<String, TimeJob.Timed> timings) {}

    /** Writes the jobs, their files and the runtime's tools. What it holds from an earlier round is not fetched again. */
    public void pack(Tuning tuning, ToolchainCache toolchains, BlobSource blobs) throws IOException {
        ToolchainRef release = tuning.wanted().get(0).baseline().toolchain();
        AtomicWrite.folder(runtimes().folder().resolve(release.digest()), empty -> {
            Toolchain whole = toolchains.get(release, blobs);
            Path tools = Files.createDirectories(empty.resolve("bin"));
            for (Path tool : List.of(whole.runModule(), whole.benchmarkModule())) {
                Files.copy(tool, tools.resolve(tool.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
            }
        });
        Path files = Files.createDirectories(folder.resolve("blobs"));
        for (Blob blob : Blob.within(tuning.wanted())) {
            Path copy = files.resolve(blob.sha256());
            if (!release.archives().contains(blob) && !Files.exists(copy)) {
                AtomicWrite.file(copy, draft -> Files.copy(blobs.get(blob), draft));
            }
        }
        AtomicWrite.text(folder.resolve(JOBS), Json.write(new Jobs(1, tuning.id(), tuning.wanted())));
    }

    /** What has been timed so far, if anything. */
    public Optional<Timings> timings() throws IOException {
        Path file = folder.resolve(TIMINGS);
        return Files.exists(file) ? Optional.of(StoredJson.read(file, Timings.class)) : Optional.empty();
    }

    /** Runs the jobs that have no timings yet, and keeps each result as it comes. Returns the device. */
    public Device run(RunSettings settings, Consumer<String> progress) throws IOException, InterruptedException {
        if (!Files.isRegularFile(folder.resolve(JOBS))) {
            throw Failure.badInput(folder + " has no " + JOBS + ". Name a folder that `gfxkiln tune --kit` wrote.");
        }
        Jobs jobs = StoredJson.read(folder.resolve(JOBS), Jobs.class);
        Map<String, TimeJob.Timed> done = new TreeMap<>(timings()
                .filter(earlier -> earlier.tuning == jobs.tuning)
                .map(Timings::timings)
                .orElse(Map.of()));
        done.keySet().retainAll(jobs.jobs.stream().map(TimeJob::key).toList());
        try (TemporaryFolder scratch = TemporaryFolder.create("timing")) {
            Device device = device(jobs.jobs.get(0), settings, scratch.path());
            Validator validator = new Validator(runtimes(), settings, "gfxkiln tune");
            JobContext context =
                    new JobContext(scratch.path(), this::file, Blob::of, Writer.nullWriter(), TIME_LIMIT, 1);
            for (TimeJob job : jobs.jobs) {
                if (!done.containsKey(job.key())) {
                    progress.accept("Timing " + (done.size() + 1) + " of " + jobs.jobs.size() + " on " + device.name());
                    done.put(job.key(), validator.time(job, device, context));
                    AtomicWrite.text(folder.resolve(TIMINGS), Json.write(new Timings(1, jobs.tuning, done)));
                }
            }
            return device;
        }
    }

    private Device device(TimeJob job, RunSettings settings, Path scratch) throws IOException, InterruptedException {
        Chip chip = ChipCatalog.standard().parse(job.chip());
        Toolchain runtime = runtimes().get(job.baseline().toolchain(), this::file);
        List<Device> devices = new Devices(settings).list(Drivers.of(chip.backend()), runtime, scratch);
        return devices.stream()
                .filter(device -> DeviceFit.canRun(device, chip))
                .min(Comparator.comparing(Device::kind))
                .orElseThrow(() -> Failure.noFit("The kit is for " + chip.id() + ", and this machine has "
                        + devices.stream().map(Device::name).collect(joining(", ")) + ". `gfxkiln doctor` says more."));
    }

    private Path file(Blob blob) throws IOException {
        Path file = folder.resolve("blobs").resolve(blob.sha256());
        if (!Files.isRegularFile(file) || Files.size(file) != blob.size()) {
            throw Failure.badInput(file + " is missing or cut short. Copy the whole kit again.");
        }
        return file;
    }

    private ToolchainCache runtimes() {
        return new ToolchainCache(folder.resolve("runtime"));
    }
}
