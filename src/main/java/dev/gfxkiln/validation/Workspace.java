package dev.gfxkiln.validation;

import dev.gfxkiln.files.Folders;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.sandbox.ToolResult;
import dev.gfxkiln.toolchain.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The folders of one validation, and the way that tools run in them. A CPU vmfb is native code, so a tool can write
 * only in {@link #outputs}, reads its inputs from another folder, and never sees the references.
 */
final class Workspace implements AutoCloseable {
    /** Without it, IREE runs on one thread, which is not how its users do. */
    private static final Path CPU_TOPOLOGY = Path.of("/sys/devices/system/cpu");

    private final Toolchain toolchain;
    private final RunSettings settings;
    private final Path root;
    private final Path inputs;
    private final Path outputs;
    private int files;

    Workspace(Toolchain toolchain, RunSettings settings, Path parent) throws IOException {
        this.toolchain = toolchain;
        this.settings = settings;
        this.root = Files.createTempDirectory(Files.createDirectories(parent), "validation")
                .toRealPath();
        this.inputs = Files.createDirectory(root.resolve("inputs"));
        this.outputs = Files.createDirectory(root.resolve("outputs"));
    }

    Toolchain toolchain() {
        return toolchain;
    }

    RunSettings settings() {
        return settings;
    }

    Path outputs() {
        return outputs;
    }

    /** A new name for a file that tools may read. */
    Path newInput(String extension) {
        return inputs.resolve(files++ + "." + extension);
    }

    /** A new name for a file that tools do not see. */
    Path newPrivate() {
        return root.resolve(files++ + ".bin");
    }

    /** How an argument names an input. It is relative, since IREE's tools split their arguments at '='. */
    String argument(Path input) {
        return outputs.relativize(input).toString();
    }

    /** A call of one of IREE's runtime tools, behind the emulator if there is one. */
    ToolCall call(Path tool, List<String> arguments, String driver) {
        List<String> command = new ArrayList<>(List.of(tool.toString()));
        command.addAll(arguments);
        ToolCall call = new ToolCall(outputs, command)
                .prefix(settings.emulator())
                .reading(toolchain.root(), inputs)
                .reading(settings.mounts())
                .environment(settings.environment())
                .timeLimit(settings.runLimit());
        return driver.equals(Drivers.CPU)
                ? call.reading(Stream.of(CPU_TOPOLOGY).filter(Files::exists).toList())
                : settings.libraries().showTo(call, driver, settings.environment());
    }

    ToolResult run(ToolCall call) throws IOException, InterruptedException {
        return settings.sandbox().run(call);
    }

    @Override
    public void close() throws IOException {
        Folders.delete(root);
    }
}
