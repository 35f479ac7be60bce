package dev.gfxkiln.vmfb;

import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Walks one function's bytecode in order and follows constants into the calls that matter. No table of a vmfb lists
 * its weights, nor the signature of a model that came from PyTorch or ONNX: both exist only as arguments of calls.
 */
final class FunctionTrace {
    private static final int REFERENCE = 0x8000;
    private static final int MOVE = 0x4000;

    private final ByteBuffer code;
    private final List<String> imports;
    private final List<ByteBuffer> constants;
    private final FunctionTypes signature;
    private final ParameterReads parameters;
    private final Map<Integer, RegisterValue> registers = new HashMap<>();

    /** What the current block overwrote. A block that leaves the function says nothing of the next one's registers. */
    private Map<Integer, RegisterValue> overwritten = new HashMap<>();

    private final List<RegisterValue> operands = new ArrayList<>();
    private final List<Integer> results = new ArrayList<>();
    private int position;

    FunctionTrace(
            ByteBuffer code,
            List<String> imports,
            List<ByteBuffer> constants,
            FunctionTypes signature,
            ParameterReads parameters) {
        this.code = code;
        this.imports = imports;
        this.constants = constants;
        this.signature = signature;
        this.parameters = parameters;
        List<Integer> references = signature.referenceArguments();
        for (int index = 0; index < references.size(); index++) {
            registers.put(REFERENCE | index, new RegisterValue.Argument(references.get(index)));
        }
    }

    /** Returns false on meeting an instruction that it does not know. */
    boolean walk() {
        while (position < code.limit()) {
            int opcode = code.get(position++) & 0xff;
            String layout = opcode == Opcodes.FLOAT_PREFIX
                    ? Opcodes.floatLayout(code.get(position++) & 0xff)
                    : Opcodes.layout(opcode);
            if (layout == null) {
                return false;
            }
            int start = position;
            decode(layout);
            RegisterValue value = evaluate(opcode, start);
            results.forEach(register -> write(register, value));
            if (layout.contains("b") || opcode == Opcodes.RETURN || opcode == Opcodes.FAIL) {
                if (position == code.limit() || code.get(position) != Opcodes.BLOCK) {
                    // Only padding can follow the last block.
                    return code.limit() - position < 8;
                }
            }
        }
        return true;
    }

    private RegisterValue evaluate(int opcode, int start) {
        if (Opcodes.CALLS.contains(opcode)) {
            int callee = code.getInt(start);
            return callee < 0 ? call(imports.get(callee & Integer.MAX_VALUE)) : RegisterValue.UNKNOWN;
        }
        if (opcode == Opcodes.RETURN) {
            signature.returns(operands);
        }
        if (opcode == Opcodes.RETURN || opcode == Opcodes.FAIL) {
            registers.putAll(overwritten);
        } else if (opcode == Opcodes.BLOCK) {
            overwritten = new HashMap<>();
        }
        return switch (opcode) {
            case Opcodes.INTEGER_ZERO, Opcodes.LONG_ZERO -> new RegisterValue.Whole(0);
            case Opcodes.INTEGER -> new RegisterValue.Whole(code.getInt(start));
            case Opcodes.LONG -> new RegisterValue.Whole(code.getLong(start));
            case Opcodes.NULL -> new RegisterValue.Bytes(Buffers.EMPTY);
            case Opcodes.CONSTANT -> new RegisterValue.Bytes(constants.get(code.getInt(start)));
            case Opcodes.ASSIGN -> operands.get(0);
            default -> RegisterValue.UNKNOWN;
        };
    }

    private RegisterValue call(String name) {
        switch (name) {
            case "io_parameters.load", "io_parameters.gather" -> {
                int count = operands.size();
                parameters.add(
                        operands.get(4), operands.get(count - 3), operands.get(count - 2), operands.get(count - 1));
            }
            case "hal.buffer_view.assert" -> {
                if (operands.get(0) instanceof RegisterValue.Argument argument) {
                    TensorTypes.of(operands.get(2), operands.subList(4, operands.size()))
                            .ifPresent(type -> signature.takes(argument.index(), type));
                }
            }
            case "hal.buffer_view.create" -> {
                return TensorTypes.of(operands.get(3), operands.subList(Math.min(5, operands.size()), operands.size()))
                        .<RegisterValue>map(RegisterValue.Tensor::new)
                        .orElse(RegisterValue.UNKNOWN);
            }
            default -> {}
        }
        return RegisterValue.UNKNOWN;
    }

    private void decode(String layout) {
        operands.clear();
        results.clear();
        for (int index = 0; index < layout.length(); index++) {
            switch (layout.charAt(index)) {
                case 'a' -> position += 4;
                case 'o' -> operands.add(registers.getOrDefault(register(), RegisterValue.UNKNOWN));
                case 'r' -> results.add(register());
                case 'O' ->
                    repeat(
                            alignedCount(),
                            () -> operands.add(registers.getOrDefault(register(), RegisterValue.UNKNOWN)));
                case 'R' -> repeat(alignedCount(), () -> results.add(register()));
                case 'v' -> repeat(alignedCount(), this::next);
                case 'b' -> branch();
                case 'B' -> repeat(next(), this::branch);
                case 's' -> {
                    int length = next();
                    position += length;
                }
                default -> throw new IllegalStateException(layout);
            }
        }
    }

    private void branch() {
        position += 4;
        repeat(alignedCount(), () -> {
            next();
            results.add(register());
        });
    }

    private static void repeat(int count, Runnable step) {
        for (int done = 0; done < count; done++) {
            step.run();
        }
    }

    private int alignedCount() {
        position += position & 1;
        return next();
    }

    private int register() {
        int register = next();
        return (register & REFERENCE) == 0 ? register : register & ~MOVE;
    }

    private int next() {
        position += 2;
        return Buffers.u16(code, position - 2);
    }

    private void write(int register, RegisterValue value) {
        overwritten.putIfAbsent(register, requireNonNullElse(registers.put(register, value), RegisterValue.UNKNOWN));
    }
}
