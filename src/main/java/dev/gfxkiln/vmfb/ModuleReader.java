package dev.gfxkiln.vmfb;

import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.msgpack.core.MessagePackException;

/** Reads the tables of IREE's bytecode_module_def.fbs, whose slots have not changed since April 2024. */
final class ModuleReader {
    private static final int NAME = 0;
    private static final int DEPENDENCIES = 5;
    private static final int IMPORTS = 6;
    private static final int EXPORTS = 7;
    private static final int SIGNATURES = 8;
    private static final int CONSTANTS = 9;
    private static final int DESCRIPTORS = 12;
    private static final int BYTECODE_VERSION = 13;
    private static final int BYTECODE = 14;
    private static final int DESCRIPTOR_SIZE = 20;

    private final ReadingBudget budget;
    private final FlatTable root;
    private final List<ByteBuffer> constants = new ArrayList<>();

    private ModuleReader(VmfbArchive container, ReadingBudget budget) throws IOException {
        this.budget = budget;
        root = FlatTable.root(container.module(), budget);
        for (FlatTable segment : root.tables(CONSTANTS)) {
            long externalLength = segment.longInteger(4);
            constants.add(
                    externalLength == 0
                            ? segment.vector(2, 1)
                            : container.constant(segment.longInteger(3), externalLength));
        }
    }

    static Vmfb read(Path file, String name, LongConsumer keeping) {
        if (!Files.isRegularFile(file)) {
            throw Failure.badInput(name + (Files.exists(file) ? " is not a file. Name a .vmfb." : " does not exist."));
        }
        try (FileChannel channel = FileChannel.open(file)) {
            return new ModuleReader(new VmfbArchive(channel, name), new ReadingBudget(channel.size(), keeping)).vmfb();
        } catch (MalformedVmfb e) {
            throw garbled(name, String.valueOf(e.getMessage()));
        } catch (IndexOutOfBoundsException e) {
            throw garbled(name, "one of its offsets points outside it");
        } catch (MessagePackException e) {
            throw garbled(name, "a code object's list of kernels cannot be read");
        } catch (IOException e) {
            throw Failure.badInput(name + " cannot be read: " + e + ".");
        }
    }

    private static Failure garbled(String name, String what) {
        return Failure.badInput(name + " is cut off or garbled: " + what + ". Compile or download it again.");
    }

    private Vmfb vmfb() throws IOException {
        int version = root.integer(BYTECODE_VERSION);
        Executables executables = new Executables(budget);
        for (ByteBuffer constant : constants) {
            executables.offer(constant);
        }
        List<String> imports =
                root.tables(IMPORTS).stream().map(entry -> entry.string(0)).toList();
        if (executables.isEmpty() && imports.contains("hal.executable.create")) {
            throw new MalformedVmfb("it loads executables, but holds none that can be recognised");
        }

        List<FlatTable> signatures = root.tables(SIGNATURES);
        ParameterReads parameters = new ParameterReads(budget);
        List<FunctionTypes> traced = new ArrayList<>();
        boolean allTraced = true;
        ByteBuffer descriptors = root.vector(DESCRIPTORS, DESCRIPTOR_SIZE);
        for (int ordinal = 0; ordinal < signatures.size(); ordinal++) {
            int at = ordinal * DESCRIPTOR_SIZE;
            ByteBuffer code =
                    Buffers.slice(root.vector(BYTECODE, 1), descriptors.getInt(at), descriptors.getInt(at + 4));
            FunctionTypes signature = new FunctionTypes(signatures.get(ordinal));
            budget.work(code.limit());
            allTraced &= Opcodes.know(version >>> 16)
                    && new FunctionTrace(code, imports, constants, signature, parameters).walk();
            traced.add(signature);
        }

        Map<String, FunctionTypes> exports = new LinkedHashMap<>();
        root.tables(EXPORTS).forEach(entry -> exports.put(entry.string(0), traced.get(entry.integer(1))));
        boolean hasInitializer = exports.remove("__init") != null;
        exports.remove("__deinit");
        List<Vmfb.Function> functions = new ArrayList<>();
        exports.forEach((name, signature) -> {
            Vmfb.Function function = signature.function(name, exports.get(name + "$async"));
            Stream.concat(function.inputs().stream(), function.results().stream())
                    .forEach(type -> budget.keep(type.length()));
            functions.add(function);
        });

        boolean readsParameters = imports.stream().anyMatch(name -> name.startsWith("io_parameters."));
        boolean parametersComplete = !readsParameters || (allTraced && parameters.complete());
        List<String> notes = new ArrayList<>(executables.notes());
        if (!parametersComplete) {
            notes.add("It reads weights whose names could not be found, so the list of parameters is incomplete.");
        }
        return new Vmfb(
                root.string(NAME),
                (version >>> 16) + "." + (version & 0xffff),
                root.tables(DEPENDENCIES).stream()
                        .map(entry -> new Vmfb.Dependency(entry.string(0), entry.integer(1)))
                        .toList(),
                executables.chips(),
                List.copyOf(functions),
                parameters.list(),
                parametersComplete,
                hasInitializer,
                executables.codeObjects(),
                executables.kernels(),
                executables.dispatches(),
                executables.unreadFormats(),
                List.copyOf(notes));
    }
}
