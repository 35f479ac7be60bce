package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.HostCpu;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.toolchain.ToolchainPins;
import dev.gfxkiln.validation.BugReport;
import dev.gfxkiln.validation.Checkup;
import dev.gfxkiln.validation.Devices;
import dev.gfxkiln.validation.Drivers;
import dev.gfxkiln.validation.HipLibrary;
import dev.gfxkiln.validation.RunSettings;
import dev.gfxkiln.validation.Suite;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = "Tests this machine's sandbox, and self-tests each of its devices as a worker does.",
        footer = {
            "%nExits 1 when a test fails, there is no sandbox, or the machine has a GPU that its driver cannot reach.",
            "%nExamples:",
            "  gfxkiln doctor",
            "  gfxkiln doctor --full                       # and attach gfxkiln-report.json to a bug report",
            "  ROCM_PATH=/opt/rocm-6.3.3 gfxkiln doctor --driver hip",
            "  gfxkiln doctor --pack kit --chip gfx1100    # then, with no network: gfxkiln doctor --iree kit"
        })
final class DoctorCommand extends Subcommand {
    private static final String REPORT = "gfxkiln-report.json";

    @Option(
            names = "--driver",
            split = ",",
            paramLabel = "NAME",
            description = "Test only these, and fail if one has no device: hip, cuda, vulkan, local-task.")
    List<String> drivers = new ArrayList<>();

    @Option(
            names = "--toolchain",
            paramLabel = "VERSION",
            description =
                    "A pinned IREE release. Default: the IREE on PATH if it has a compiler, or else the default one.")
    @Nullable
    String version;

    @Option(
            names = "--pack",
            paramLabel = "DIR",
            description =
                    "Test nothing, but write the runtime tools and self-tests here, for a machine with no compiler.")
    @Nullable
    Path pack;

    @Option(
            names = "--chip",
            split = ",",
            paramLabel = "CHIP",
            description = "With --pack: the chips to prepare, beside cpu and vulkan.")
    List<String> chips = new ArrayList<>();

    @Option(
            names = "--full",
            description = "Also verify a matmul, a convolution and attention on each device, offer it another chip's"
                    + " code, and write a report with no host or user name. With --pack: carry those kernels.")
    boolean full;

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "With --full: where the report goes. Default: " + REPORT + ".")
    @Nullable
    Path report;

    @Option(names = "--allow-unsandboxed", description = "Pass with no sandbox, as a worker with this option starts.")
    boolean allowUnsandboxed;

    @Mixin
    LocalIree iree = new LocalIree();

    @Mixin
    RunOptions options = new RunOptions();

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        drivers.replaceAll(driver ->
                driver.equalsIgnoreCase("cpu") ? Drivers.CPU : driver.strip().toLowerCase(Locale.ROOT));
        for (String driver : drivers) {
            if (!Drivers.ALL.contains(driver)) {
                throw Failure.badInput("--driver " + driver + " is not one of " + String.join(", ", Drivers.ALL) + "."
                        + Nearest.hint(driver, Drivers.ALL));
            }
        }
        if (version != null && iree.folder != null) {
            throw Failure.badInput("Give --iree or --toolchain, not both.");
        }
        if (pack == null && !chips.isEmpty()) {
            throw Failure.badInput("--chip goes with --pack. Without it, doctor tests the devices that it finds.");
        }
        if (report != null && (!full || pack != null)) {
            throw Failure.badInput("--report goes with --full, and not with --pack.");
        }
        Path reportFile = report == null ? terminal.directory().resolve(REPORT) : report;
        boolean writable = Files.exists(reportFile)
                ? !Files.isDirectory(reportFile) && Files.isWritable(reportFile)
                : Files.isWritable(reportFile.resolveSibling("."));
        if (full && pack == null && !writable) {
            throw Failure.badInput("The report cannot be written to " + reportFile + ". Name a file with --report.");
        }
        List<Chip> asked = chips.stream().map(HostCpu::parse).toList();
        RunSettings settings = options.settings(terminal, Sandbox.probe());
        Toolchain toolchain = toolchain(terminal);
        boolean chosen = version != null || iree.folder != null;
        Devices devices = new Devices(
                settings, chosen ? List.of() : Devices.pinnedOtherThan(toolchain.version(), LocalIree.cache(terminal)));
        try (TemporaryFolder scratch = TemporaryFolder.create("doctor")) {
            if (pack != null) {
                return pack(terminal, devices, toolchain, asked, pack, scratch.path());
            }
            Checkup checkup = Checkup.run(
                    devices,
                    new Checkup.Scope(
                            drivers.stream().distinct().toList(), full, allowUnsandboxed, terminal.environment()),
                    toolchain,
                    scratch.path(),
                    device -> terminal.err().println("Testing " + device.name() + " (" + device.driver() + ") ..."));
            print(terminal, checkup, out -> describe(checkup, out));
            if (full) {
                Files.writeString(reportFile, BugReport.of(checkup, Main.VERSION, terminal.environment()));
                terminal.err().println("Wrote " + reportFile + ", which names no host and no user.");
            }
            return checkup.passed() ? 0 : 1;
        }
    }

    private Toolchain toolchain(Terminal terminal) throws IOException {
        Optional<Toolchain> installed = version != null
                ? Optional.empty()
                : iree.installed(terminal).filter(found -> iree.folder != null || Devices.canSelfTest(found));
        return installed.isPresent()
                ? installed.get()
                : LocalIree.pinned(
                        terminal,
                        requireNonNullElse(version, ToolchainPins.standard().initialDefault()));
    }

    private int pack(
            Terminal terminal, Devices devices, Toolchain toolchain, List<Chip> asked, Path folder, Path scratch)
            throws IOException, InterruptedException {
        if (Files.exists(folder)) {
            try (Stream<Path> files = Files.list(folder)) {
                if (files.findAny().isPresent()) {
                    throw Failure.badInput("--pack " + folder + " is not empty. Name a new folder.");
                }
            }
        }
        List<String> names = devices.pack(toolchain, asked, full, folder, scratch).stream()
                .map(Chip::id)
                .toList();
        print(
                terminal,
                Map.of("folder", folder.toString(), "runtime", toolchain.version(), "chips", names),
                out -> out.println("Packed the runtime of IREE " + toolchain.version() + " and self-tests for "
                        + String.join(", ", names) + " in " + folder + ".\nGive it to doctor and verify as --iree."));
        return 0;
    }

    private static void describe(Checkup report, PrintStream out) {
        out.println("IREE runtime " + report.runtime());
        out.println("Sandbox: "
                + switch (report.sandbox()) {
                    case BUBBLEWRAP -> "bubblewrap, which passed its test.";
                    case LANDLOCK -> "Landlock, which passed its test; " + report.sandboxReason() + ".";
                    case NONE -> "none.";
                });
        HipLibrary hip = report.hip();
        out.println("HIP library: "
                + (hip == null ? "none was found." : hip.file() + ", found through " + hip.foundThrough() + "."));
        TextTable table = new TextTable("DRIVER", "CHIP", "NAME", "MEMORY", "VERSION", "KIND", "SELF-TEST", "ID");
        for (Device device : report.devices()) {
            Diagnosis problem = device.problem();
            table.row(
                    device.driver(),
                    device.chip(),
                    device.name(),
                    device.memoryBytes() == 0 ? null : (device.memoryBytes() >> 20) + " MiB",
                    device.driverVersion(),
                    device.kind(),
                    problem == null ? "passed" : "FAILED: " + problem.cause(),
                    device.id());
        }
        table.print(out);
        for (Device device : Stream.concat(report.devices().stream(), report.absent().stream())
                .toList()) {
            Diagnosis problem = device.problem();
            if (problem != null) {
                out.println("\n" + device.name() + ": " + problem.summary());
                // Advice on a GPU that the machine does not seem to have would drown the rest.
                out.println("  "
                        + (report.absent().contains(device)
                                ? "If there should be one: gfxkiln doctor --driver " + device.driver()
                                : problem.advice()));
            }
        }
        for (Suite suite : report.suites()) {
            out.println("\n" + suite.device().name() + " (" + suite.device().driver() + "), built for "
                    + suite.builtFor() + " with IREE " + suite.runtime() + ":");
            for (Suite.Step step : suite.steps()) {
                Diagnosis problem = step.problem();
                out.printf("  %-6s  %-11s  %s%n", step.passed() ? "passed" : "FAILED", step.name(), step.summary());
                if (problem != null) {
                    out.println(" ".repeat(23) + problem.advice());
                }
            }
        }
        report.warnings().forEach(warning -> out.println("\nWarning: " + warning));
    }
}
