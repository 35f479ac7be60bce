package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.gfxkiln.api.work.Capability;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.validation.Devices;
import dev.gfxkiln.validation.RunSettings;
import dev.gfxkiln.worker.Worker;
import dev.gfxkiln.worker.WorkerLog;
import dev.gfxkiln.worker.WorkerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "worker",
        description = "Compile for a service, and validate on this machine's devices.",
        footer = {
            "%nExamples:",
            "  GFXKILN_URL=https://kiln.example.com GFXKILN_TOKEN=... gfxkiln worker",
            "  gfxkiln worker --no-compile --name desk-w7900",
            "  gfxkiln worker --no-devices --import --slots 16"
        })
final class WorkerCommand extends Subcommand {
    private static final long BYTES_PER_SLOT = 2L << 30;

    @Option(names = "--name", description = "Its name in the fleet. Default: the host's name.")
    @Nullable
    String name;

    @Option(names = "--no-compile", description = "Only validate.")
    boolean noCompile;

    @Option(names = "--import", description = "Import ONNX models too, which needs Python and pip.")
    boolean imports;

    @Option(
            names = "--export",
            description = "Export PyTorch models too. It installs PyTorch when the first one comes.")
    boolean exports;

    @Option(
            names = "--allow-unsandboxed",
            description =
                    "Work where neither bubblewrap nor Landlock does. A model is code: trust everyone who can build.")
    boolean allowUnsandboxed;

    @Option(
            names = "--drain-seconds",
            paramLabel = "SECONDS",
            description =
                    "How long jobs may finish after SIGTERM, before they are given back. Default: ${DEFAULT-VALUE}.")
    int drainSeconds = 20;

    @Option(
            names = "--health-file",
            paramLabel = "FILE",
            description = "Touch this every few seconds while it is ready and reaches the server.")
    @Nullable
    Path healthFile;

    @Option(
            names = "--require-chip",
            paramLabel = "CHIP",
            description = "Be ready only while a device of this chip has passed its self-test.")
    @Nullable
    String requiredChip;

    @Mixin
    WorkerLimits limits = new WorkerLimits();

    @Mixin
    RunOptions runOptions = new RunOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        if (noCompile && (limits.noDevices || imports || exports || limits.slots != null)) {
            throw Failure.badInput("--no-compile contradicts --no-devices, --import, --export and --slots.");
        }
        limits.check();
        if (drainSeconds < 0) {
            throw Failure.badInput("--drain-seconds must be 0 or more.");
        }
        WorkerLog log = json
                        || terminal.setting("GFXKILN_LOG_JSON")
                                .map(Boolean::parseBoolean)
                                .orElse(false)
                ? WorkerLog.json(terminal.err())
                : WorkerLog.lines(terminal.err());
        Sandbox sandbox = sandbox(log);
        RunSettings runs = runOptions.settings(terminal, sandbox);
        int fitting = (int) Math.max(
                1, Math.min(Runtime.getRuntime().availableProcessors(), sandbox.memoryLimit() / BYTES_PER_SLOT));
        WorkerSettings settings = new WorkerSettings(
                name == null
                        ? Files.readString(Path.of("/proc/sys/kernel/hostname")).strip()
                        : name,
                terminal.home().resolve("worker"),
                noCompile ? 0 : requireNonNullElse(limits.slots, fitting),
                Maps.filterValues(
                                Map.of(
                                        Capability.COMPILE,
                                        true,
                                        Capability.IMPORT,
                                        imports,
                                        Capability.EXPORT,
                                        exports),
                                offered -> offered)
                        .keySet(),
                Duration.ofSeconds(limits.jobSeconds),
                Duration.ofSeconds(drainSeconds),
                (long) limits.cacheSize << 30,
                healthFile,
                requiredChip == null ? null : HostCpu.parse(requiredChip));
        Worker worker = new Worker(
                Services.connect(terminal),
                settings,
                runs,
                ToolchainCache.of(terminal.environment(), terminal.home()),
                log);
        CompletableFuture<Boolean> drained = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            worker.stop();
            drained.join();
        }));
        try {
            worker.run(limits.noDevices ? null : Devices::discover);
        } finally {
            drained.complete(true);
        }
        return 0;
    }

    private Sandbox sandbox(WorkerLog log) {
        Sandbox sandbox = Sandbox.probe();
        if (!sandbox.enabled()) {
            if (!allowUnsandboxed) {
                throw Failure.badInput("No sandbox is possible here: " + sandbox.reason()
                        + ". A model is code, so this worker does not start. " + sandbox.advice()
                        + " Or pass --allow-unsandboxed.");
            }
            log.note("Warning: jobs run with no sandbox, and their provenance says so: " + sandbox.reason());
        } else if (sandbox.kind() == Sandbox.Kind.LANDLOCK) {
            log.note("Jobs run under Landlock, since " + sandbox.reason() + ".");
        }
        return limits.memory == null ? sandbox : sandbox.withMemoryLimit(limits.memory << 20);
    }
}
