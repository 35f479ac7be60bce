package dev.gfxkiln.iree;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs tools on input that nobody has vouched for. Under bubblewrap a tool has no network, and sees the system's
 * programs and libraries, its own folder and what its {@link ToolCall} names. The limits, the cleared environment and
 * the end of the whole process tree hold without bubblewrap too.
 */
public final class Sandbox {
    private static final String PATH = "/usr/local/bin:/usr/bin:/bin";
    private static final List<String> SYSTEM =
            List.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives");
    private static final List<String> DRIVER_FILES =
            List.of("/sys", "/etc/vulkan", "/etc/glvnd", "/opt/rocm", "/opt/amdgpu");
    private static final Pattern DEVICE = Pattern.compile("kfd|dri|dxg|nvidia.*");

    private final @Nullable String absence;
    private final long memoryLimit;

    private Sandbox(@Nullable String absence, long memoryLimit) {
        this.absence = absence;
        this.memoryLimit = memoryLimit;
    }

    /** Bubblewrap if it really starts here, and otherwise no sandbox, with the {@link #reason}. */
    public static Sandbox probe() {
        Sandbox bubblewrap = new Sandbox(null, mostOfThisMachinesMemory());
        try {
            Path folder = Files.createTempDirectory("gfxkiln-sandbox");
            try {
                ToolResult result = bubblewrap.run(new ToolCall(folder, List.of("true")));
                if (result.succeeded()) {
                    return bubblewrap;
                }
                return none(
                        result.exitCode() == 127
                                ? "bubblewrap (bwrap) is not installed"
                                : "bubblewrap does not start here: "
                                        + result.output().strip());
            } finally {
                Folders.delete(folder);
            }
        } catch (IOException e) {
            return none("bubblewrap could not be tried: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return none("the trial of bubblewrap was interrupted");
        }
    }

    /** Runs tools with their limits, but with the files and the network of the user who runs gfxkiln. */
    public static Sandbox none(String reason) {
        return new Sandbox(reason, mostOfThisMachinesMemory());
    }

    /** The JVM knows a container's limit. The rest is left for gfxkiln itself. */
    private static long mostOfThisMachinesMemory() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize() / 10 * 9;
    }

    public boolean enabled() {
        return absence == null;
    }

    /** Why there is no sandbox; empty when there is one. */
    public String reason() {
        return requireNonNullElse(absence, "");
    }

    /** The resident memory that one tool may use: nine tenths of the machine's or the container's, unless set. */
    public long memoryLimit() {
        return memoryLimit;
    }

    public Sandbox withMemoryLimit(long bytes) {
        return new Sandbox(absence, bytes);
    }

    /** Waits for the tool. When this returns or throws, an interrupt included, the tool's processes have been killed. */
    public ToolResult run(ToolCall call) throws IOException, InterruptedException {
        // A new name each time: a fixed one could have been turned into a link by the tool that ran here before.
        Path temporary = Files.createTempDirectory(call.folder, ".tmp");
        try {
            String visible = enabled() ? "/tmp" : temporary.toString();
            // Relative, since the compiler gives its temporary files to a shell without quoting them.
            String scratch = enabled() ? visible : String.valueOf(temporary.getFileName());
            Map<String, String> environment = new TreeMap<>(Map.of("PATH", PATH, "HOME", visible, "TMPDIR", scratch));
            environment.putAll(call.environment);
            ToolProcess process = new ToolProcess(call, Math.min(memoryLimit, call.memoryLimit));
            return enabled()
                    ? process.run(
                            bubblewrap(call, temporary, environment),
                            Map.of("PATH", requireNonNullElse(System.getenv("PATH"), PATH)))
                    : process.run(call.command, environment);
        } finally {
            Folders.delete(temporary);
        }
    }

    private static List<String> bubblewrap(ToolCall call, Path temporary, Map<String, String> environment)
            throws IOException {
        List<String> line = new ArrayList<>(List.of("bwrap", "--unshare-all", "--die-with-parent"));
        // Root would otherwise keep the right to make a read-only mount writable.
        Collections.addAll(line, "--cap-drop", "ALL");
        environment.forEach((name, value) -> Collections.addAll(line, "--setenv", name, value));
        SYSTEM.forEach(path -> Collections.addAll(line, "--ro-bind-try", path, path));
        Collections.addAll(line, "--proc", "/proc", "--dev", "/dev");
        Collections.addAll(line, "--bind", temporary.toString(), "/tmp", "--bind", temporary.toString(), "/dev/shm");
        if (call.devices) {
            DRIVER_FILES.forEach(path -> Collections.addAll(line, "--ro-bind-try", path, path));
            try (Stream<Path> nodes = Files.list(Path.of("/dev"))) {
                nodes.filter(node ->
                                DEVICE.matcher(node.getFileName().toString()).matches())
                        .forEach(node -> Collections.addAll(line, "--dev-bind", node.toString(), node.toString()));
            }
        }
        // A later mount covers an earlier one, so a folder must come before what is inside it.
        Map<Path, String> mounts = new TreeMap<>();
        call.readable.forEach(path -> mounts.put(path, "--ro-bind"));
        mounts.put(call.folder, "--bind");
        mounts.forEach((path, kind) -> Collections.addAll(line, kind, path.toString(), path.toString()));
        Collections.addAll(line, "--remount-ro", "/", "--chdir", call.folder.toString(), "--");
        line.addAll(call.command);
        return line;
    }
}
