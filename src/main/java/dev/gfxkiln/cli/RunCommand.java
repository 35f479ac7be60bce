package dev.gfxkiln.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.client.fetch.CacheLimit;
import dev.gfxkiln.client.fetch.Fetcher;
import dev.gfxkiln.client.verify.LocalDevice;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.files.AtomicWrite;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.tensor.Npy;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorText;
import dev.gfxkiln.toolchain.Toolchain;
import dev.gfxkiln.validation.FunctionCall;
import dev.gfxkiln.validation.RunSettings;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = "Fetch the bundle that fits this machine, and call one of its functions with the right runtime.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  gfxkiln run attention --chip cpu --input examples/attention/input.npy -o results",
            "  gfxkiln run adder --from /media/usb/models --input '4xf32=1 2 3 4'",
            "%nExit: 0 done, 1 the bundle was refused or the call failed, 2 bad input, 3 nothing fits, 4 no service."
        })
final class RunCommand extends Subcommand {
    private static final int VALUES_IN_JSON = 1024;
    private static final int VALUES_SHOWN = 16;

    @Mixin
    private FetchOptions options = new FetchOptions();

    @Option(names = "--module", paramLabel = "NAME", description = "Needed when the bundle has several.")
    private @Nullable String module;

    @Option(names = "--function", paramLabel = "NAME", description = "Default: the module's only one, or main.")
    private @Nullable String function;

    @Option(
            names = "--input",
            paramLabel = "TENSOR",
            description =
                    "A .npy file, text such as 2x2xf32=1,2,3,4, or TYPE=@FILE for raw elements. One for each argument.")
    List<String> inputs = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Save the results there, as output0.npy and so on.")
    private @Nullable Path output;

    @Option(
            names = "--device",
            paramLabel = "ID",
            description = "A device's id, as doctor shows it. Default: the first that fits.")
    private @Nullable String deviceId;

    @Mixin
    private LocalIree iree = new LocalIree();

    @Mixin
    private RunOptions runOptions = new RunOptions();

    /**
     * @param values the first elements in row-major order; one that is not finite is text
     * @param file null unless it was saved
     */
    record Output(
            String type,
            List<Long> shape,
            long elements,
            List<Object> values,
            @Nullable String file) {}

    record Report(
            String name,
            String version,
            String chip,
            String runtime,
            String module,
            String function,
            Device device,
            List<Output> outputs) {}

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        RunSettings settings = runOptions.settings(terminal, Sandbox.probe());
        Map<String, Path> files = new HashMap<>();
        List<TensorValue> values = new ArrayList<>();
        for (String input : inputs) {
            values.add(tensor(input.strip(), terminal.directory(), files));
        }
        if (output != null) {
            Files.createDirectories(output);
        }
        CacheLimit cacheLimit =
                new CacheLimit(terminal.home(), terminal.setting(CacheLimit.SETTING), terminal.err()::println);
        Optional<Toolchain> installed = iree.installed(terminal);
        Fetcher.Checked bundle = fetch(terminal, installed);
        bundle.warnings().forEach(warning -> terminal.err().println(BuildProgress.plain("WARNING: " + warning)));
        bundle.files().forEach((blob, file) -> files.put(blob.sha256(), file));
        Manifest manifest = bundle.attested().manifest();
        Manifest.Entry called = module(manifest);
        Optional<Toolchain> matching =
                installed.filter(tools -> iree.folder != null || tools.version().equals(manifest.runtime()));
        Toolchain runtime = matching.isPresent() ? matching.get() : LocalIree.pinned(terminal, manifest.runtime());

        try (TemporaryFolder scratch = TemporaryFolder.create("run")) {
            Device device = LocalDevice.choose(manifest, deviceId, runtime, settings, scratch.path());
            FunctionCall.Returned returned = new FunctionCall(
                            called.vmfb(), called.weights(), manifest.chip(), function, values)
                    .run(runtime, device, settings, blob -> requireNonNull(files.get(blob.sha256())), scratch.path());
            List<Output> outputs = new ArrayList<>();
            for (Tensor result : returned.results()) {
                outputs.add(keep(result, outputs.size()));
            }
            Report report = new Report(
                    manifest.name(),
                    manifest.version(),
                    manifest.chip(),
                    runtime.version(),
                    called.name(),
                    returned.function(),
                    device,
                    outputs);
            print(terminal, report, out -> describe(report, out));
        }
        cacheLimit.enforce();
        return 0;
    }

    /** A bundle for the runtime that is here, or else any, whose runtime is then installed. */
    private Fetcher.Checked fetch(Terminal terminal, Optional<Toolchain> installed)
            throws IOException, InterruptedException {
        FetchOptions.Prepared prepared =
                options.prepare(terminal, Connections.of(terminal, terminal.err()::println), terminal.err()::println);
        ResolveRequest request = prepared.request();
        if (options.namesRuntime()) {
            return prepared.fetch(request);
        }
        String here = installed
                .map(Toolchain::version)
                .filter(version -> !version.equals(Toolchain.UNKNOWN_VERSION))
                .orElse(null);
        try {
            return prepared.fetch(request.forRuntime(here));
        } catch (Failure e) {
            if (e.kind() != Failure.Kind.NO_FIT || here == null || iree.folder != null) {
                throw e;
            }
            return prepared.fetch(request.forRuntime(null));
        }
    }

    private Manifest.Entry module(Manifest manifest) {
        List<String> names =
                manifest.modules().stream().map(Manifest.Entry::name).toList();
        if (module == null ? names.size() > 1 : !names.contains(module)) {
            throw Failure.badInput((module == null
                            ? manifest.name() + " has several modules."
                            : manifest.name() + " has no module '" + module + "'.")
                    + " Name one with --module: " + String.join(", ", names) + ".");
        }
        return manifest.modules().get(module == null ? 0 : names.indexOf(module));
    }

    /** @param files is given the file, if it names one */
    private static TensorValue tensor(String typed, Path directory, Map<String, Path> files) throws IOException {
        int raw = typed.indexOf("=@");
        if (raw < 0 && !typed.matches("(?is)@.*|.*\\.npy")) {
            return new TensorValue(typed, null, null);
        }
        Path file = directory.resolve(raw < 0 ? typed.replaceFirst("^@", "") : typed.substring(raw + 2));
        if (!Files.isRegularFile(file)) {
            throw Failure.badInput("--input: " + file + " is not a file.");
        }
        Blob blob =
                new Blob(file.getFileName().toString().replaceAll("[:\\\\]", "_"), Sha256.of(file), Files.size(file));
        files.put(blob.sha256(), file);
        return new TensorValue(null, blob, raw < 0 ? null : typed.substring(0, raw));
    }

    private Output keep(Tensor result, int number) throws IOException {
        boolean npy = Npy.canHold(result.type().element());
        Path file = output == null ? null : output.resolve("output" + number + (npy ? ".npy" : ".bin"));
        if (file != null) {
            AtomicWrite.file(file, draft -> {
                if (npy) {
                    Npy.write(result, draft);
                } else {
                    Files.copy(result.file(), draft);
                }
            });
        }
        return new Output(
                result.type().toString(),
                result.type().shape(),
                result.type().elements(),
                result.head(VALUES_IN_JSON).stream()
                        .<Object>map(text -> TensorText.isBareNumber(text) ? new BigDecimal(text) : text)
                        .toList(),
                file == null ? null : file.toString());
    }

    private static void describe(Report report, PrintStream out) {
        out.println(BuildProgress.plain(report.function() + " of " + report.name() + ":" + report.version() + " ran on "
                + report.device().name() + " with IREE " + report.runtime() + "."));
        for (Output result : report.outputs()) {
            out.println(result.type() + "="
                    + result.values().stream()
                            .limit(VALUES_SHOWN)
                            .map(String::valueOf)
                            .collect(joining(" ")) + (result.elements() > VALUES_SHOWN ? " ..." : "")
                    + (result.file() == null ? "" : "  (" + result.file() + ")"));
        }
    }
}
