package dev.gfxkiln.validation;

import dev.gfxkiln.api.Device;
import dev.gfxkiln.api.Evidence;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.iree.ToolCall;
import dev.gfxkiln.iree.ToolResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Asks IREE's runtime which GPUs a driver has. What the runtime does not list cannot be run on. */
final class DeviceListing {
    /** The chip of a device, or of a whole driver, that could not be found out. It fits nothing. */
    static final String UNKNOWN_CHIP = "unknown";

    private static final Pattern HEADING = Pattern.compile("(?m)^# --device=\\w++://(\\S*+)\\R#(.*+)");
    private static final Pattern HEAP = Pattern.compile("size=(\\d{1,18}+) flags=0x\\p{XDigit}{7}[13579bdf]");
    private static final Pattern SOFTWARE = Pattern.compile("(?im)^type: cpu$|llvmpipe|lavapipe|swiftshader");

    private DeviceListing() {}

    static List<Device> list(Workspace workspace, String driver) throws IOException, InterruptedException, RunFailed {
        List<Device> devices = parse(driver, ask(workspace, "--dump_devices=" + driver));
        return driver.equals(Drivers.CUDA) ? withNvidiaFacts(workspace, devices) : devices;
    }

    /**
     * The URI under which this runtime knows a device. It is the UUID, which releases spell differently, or the index
     * where several GPUs report the same UUID.
     */
    static String locate(Workspace workspace, Device device) throws IOException, InterruptedException, RunFailed {
        if (device.driver().equals(Drivers.CPU)) {
            return Drivers.CPU + "://";
        }
        for (Device listed : parse(device.driver(), ask(workspace, "--dump_devices=" + device.driver()))) {
            if (!bare(listed.id()).equals(bare(device.id()))) {
                continue;
            }
            if (!listed.chip().equals(UNKNOWN_CHIP)
                    && !device.driver().equals(Drivers.VULKAN)
                    && !listed.chip().equals(device.chip())) {
                throw RunFailed.notRun(
                        "device-changed",
                        Owner.NODE,
                        device.id() + " was " + device.chip() + ", and is now " + listed.chip() + ".",
                        "Restart the worker.");
            }
            return device.driver() + "://" + listed.id().substring(listed.id().indexOf('@') + 1);
        }
        throw RunFailed.notRun(
                "no-device",
                Owner.NODE,
                "The runtime of IREE " + workspace.toolchain().version() + " does not list " + device.name() + " ("
                        + device.id() + ").",
                "If `gfxkiln doctor` still finds the device, this release cannot use it: build with another"
                        + " toolchain.");
    }

    static List<Device> parse(String driver, String dump) {
        List<java.util.regex.MatchResult> headings =
                HEADING.matcher(dump).results().toList();
        List<String> paths = headings.stream().map(heading -> heading.group(1)).toList();
        List<Device> devices = new ArrayList<>();
        for (int index = 0; index < headings.size(); index++) {
            String path = paths.get(index);
            // Consumer cards have no serial number, so two of them can report one UUID.
            String id = path.isEmpty() || Collections.frequency(paths, path) > 1 ? path + "@" + index : path;
            int end = index + 1 < headings.size() ? headings.get(index + 1).start() : dump.length();
            devices.add(device(
                    driver,
                    id,
                    headings.get(index).group(2).strip(),
                    dump.substring(headings.get(index).start(), end)));
        }
        return devices;
    }

    private static Device device(String driver, String id, String heading, String text) {
        String name = value(text, "name").orElse(heading);
        if (driver.equals(Drivers.VULKAN)) {
            boolean software = SOFTWARE.matcher(text).find();
            List<String> named = ChipCatalog.standard().named(name).stream()
                    .filter(chip -> chip.backend() == Backend.HIP)
                    .map(Chip::processor)
                    .distinct()
                    .toList();
            String chip = !software && named.size() == 1 ? "vulkan:" + named.get(0) : "vulkan";
            long memory = HEAP.matcher(text)
                    .results()
                    .mapToLong(heap -> Long.parseLong(heap.group(1)))
                    .max()
                    .orElse(0);
            return new Device(
                    id,
                    driver,
                    chip,
                    name,
                    memory,
                    value(text, "driver_info").orElse(null),
                    software ? Device.Kind.SOFTWARE : Device.Kind.HARDWARE,
                    null);
        }
        boolean hip = driver.equals(Drivers.HIP);
        String reported = (hip
                        ? value(text, "gpu-arch-name")
                        : value(text, "gpu-compute-capability").map(number -> "sm_" + number.replace(".", "")))
                .orElse(UNKNOWN_CHIP);
        long memory = value(text, "memory-total-global-memory-size")
                .filter(size -> size.matches("\\d{1,9} MB"))
                .map(size -> Long.parseLong(size.replace(" MB", "")) << 20)
                .orElse(0L);
        String version = (hip
                        ? value(text, "amdhip64_dylib_path").flatMap(Rocm::versions)
                        : value(text, "driver-max-cuda-version").map(number -> "CUDA " + number))
                .orElse(null);
        try {
            return new Device(
                    id,
                    driver,
                    ChipCatalog.standard().parse(reported).id(),
                    name,
                    memory,
                    version,
                    Device.Kind.HARDWARE,
                    null);
        } catch (Failure unknown) {
            Diagnosis problem = Diagnosis.of(
                    "unknown-chip",
                    Owner.NODE,
                    name + " reports its chip as '" + reported + "', which is not in the catalogue.",
                    "Describe it in a file like flags-profiles/chips.yaml, and name that in "
                            + ChipCatalog.EXTRA_FILE_SETTING + ".");
            return new Device(id, driver, UNKNOWN_CHIP, name, memory, version, Device.Kind.HARDWARE, problem);
        }
    }

    /** IREE reports neither the memory of an NVIDIA GPU nor its driver. Without nvidia-smi they stay unknown. */
    private static List<Device> withNvidiaFacts(Workspace workspace, List<Device> devices)
            throws IOException, InterruptedException {
        RunSettings settings = workspace.settings();
        String report = workspace
                .run(new ToolCall(
                                workspace.outputs(),
                                List.of(
                                        "nvidia-smi",
                                        "--query-gpu=uuid,memory.total,driver_version",
                                        "--format=csv,noheader,nounits"))
                        .withDevices()
                        .reading(settings.mounts())
                        .environment(settings.environment()))
                .output();
        return devices.stream()
                .map(device -> Pattern.compile(Pattern.quote(device.id()) + ", (\\d{1,9}), (\\S+)")
                        .matcher(report)
                        .results()
                        .findFirst()
                        .map(row -> new Device(
                                device.id(),
                                device.driver(),
                                device.chip(),
                                device.name(),
                                Long.parseLong(row.group(1)) << 20,
                                "NVIDIA " + row.group(2)
                                        + (device.driverVersion() == null ? "" : ", " + device.driverVersion()),
                                device.kind(),
                                device.problem()))
                        .orElse(device))
                .toList();
    }

    private static String ask(Workspace workspace, String question)
            throws IOException, InterruptedException, RunFailed {
        ToolResult result = workspace.run(workspace.call(workspace.toolchain().runModule(), List.of(question), true));
        if (!result.succeeded()) {
            // No artifact has been near the device, so this says nothing of one.
            throw new RunFailed(
                    Evidence.Verdict.NOT_RUN,
                    RunFailed.of(result, null, null, workspace.toolchain().version())
                            .diagnosis());
        }
        return result.output();
    }

    private static Optional<String> value(String text, String key) {
        return Pattern.compile("(?m)^(?:- )?" + key + ": (.+)")
                .matcher(text)
                .results()
                .map(line -> line.group(1).strip())
                .findFirst();
    }

    private static String bare(String id) {
        return id.toLowerCase(Locale.ROOT).replaceAll("^gpu-|-", "");
    }
}
