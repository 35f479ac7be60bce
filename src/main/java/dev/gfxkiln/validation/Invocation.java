package dev.gfxkiln.validation;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.Check;
import dev.gfxkiln.api.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.BlobSource;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.failure.Nearest;
import dev.gfxkiln.tensor.Npy;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorText;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.vmfb.Vmfb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One call of a function: a check's inputs, held against the signature and written where the tools can read them.
 * A user's text never reaches a tool's command line.
 *
 * @param results each result's declared type; empty where the vmfb does not declare it
 */
record Invocation(String function, List<String> arguments, List<Optional<TensorType>> results) {
    static Invocation of(Workspace workspace, Vmfb vmfb, Check check, BlobSource blobs) throws IOException, RunFailed {
        String name = check.function();
        List<String> names =
                vmfb.functions().stream().map(function -> function.name()).toList();
        if (!names.contains(name)) {
            throw RunFailed.badCheck("The module has no function " + name + "." + Nearest.hint(name, names)
                    + " It has: " + String.join(", ", names) + ".");
        }
        Vmfb.Function function = vmfb.functions().get(names.indexOf(name));
        // The tools add the two fences of an asynchronous function themselves.
        List<String> declared = function.inputs().stream()
                .filter(type -> !type.equals("!hal.fence"))
                .toList();
        int given = check.inputs().size();
        if (declared.size() != given) {
            throw RunFailed.badCheck(name + " takes " + declared.size() + " inputs " + declared
                    + ", but the check gives " + given + ".");
        }
        List<String> arguments = new ArrayList<>(List.of("--function=" + name));
        for (int index = 0; index < given; index++) {
            String what = "Input " + index + " of " + name;
            Optional<TensorType> wanted = TensorType.ofMlir(declared.get(index));
            boolean scalar = wanted.isPresent() && !declared.get(index).startsWith("tensor<");
            Tensor tensor = write(what, check.inputs().get(index), wanted, workspace.newInput("bin"), blobs);
            TensorType type = tensor.type();
            if (wanted.isPresent()
                    && !(wanted.get().allowsShapeOf(type)
                            && wanted.get().element().takes(type.element()))) {
                throw RunFailed.badCheck(what + " is " + type + ", but the function takes " + wanted.get() + ".");
            }
            TensorType passed = new TensorType(type.shape(), wanted.orElse(type).element());
            arguments.add("--input=" + (scalar ? tensor.first() : passed + "=@" + workspace.argument(tensor.file())));
        }
        return new Invocation(
                name,
                arguments,
                function.results().stream().map(TensorType::ofMlir).toList());
    }

    /** The check's {@code expect}, where no tool can read it. */
    List<Tensor> expected(Workspace workspace, Check check, BlobSource blobs) throws IOException, RunFailed {
        if (check.expect().size() != results.size()) {
            throw RunFailed.badCheck(function + " has " + results.size() + " results, but the check expects "
                    + check.expect().size() + ".");
        }
        List<Tensor> expected = new ArrayList<>();
        for (int index = 0; index < results.size(); index++) {
            String what = "Expected result " + index + " of " + function;
            Optional<TensorType> declared = results.get(index);
            Tensor tensor = write(what, check.expect().get(index), declared, workspace.newPrivate(), blobs);
            if (declared.isPresent() && !declared.get().allowsShapeOf(tensor.type())) {
                throw RunFailed.badCheck(
                        what + " is " + tensor.type() + ", but the function returns " + declared.get() + ".");
            }
            expected.add(tensor);
        }
        return expected;
    }

    private static Tensor write(
            String what, TensorValue value, Optional<TensorType> declared, Path file, BlobSource blobs)
            throws IOException, RunFailed {
        try {
            Blob blob = value.file();
            if (blob == null) {
                String text = requireNonNull(value.text());
                if (TensorText.isBareNumber(text)) {
                    text = declared.filter(TensorType::isStatic)
                                    .orElseThrow(() ->
                                            Failure.badInput("a number needs its shape and type here, as in 4xf32=1."))
                            + "=" + text;
                }
                return TensorText.parse(text).write(file);
            }
            if (value.type() == null) {
                return Npy.read(blobs.get(blob), blob.name(), file);
            }
            return Tensor.raw(TensorType.parse(value.type()), Files.copy(blobs.get(blob), file), blob.name());
        } catch (Failure e) {
            // The blob's source can fail too, which is no fault of the check.
            if (e.kind() != Failure.Kind.BAD_INPUT) {
                throw e;
            }
            throw RunFailed.badCheck(what + ": " + e.message());
        }
    }
}
