package dev.gfxkiln.validation;

import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.Timing;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.diagnosis.Owner;
import dev.gfxkiln.files.Folders;
import dev.gfxkiln.sandbox.ToolCall;
import dev.gfxkiln.sandbox.ToolResult;
import dev.gfxkiln.tensor.Tensor;
import dev.gfxkiln.tensor.TensorType;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs one program on one device. Every run is a process of its own, which loads the program afresh. */
final class Runner {
    private static final String NO_SUCH_FUNCTION = "gfxkiln_load_only";
    private static final Pattern RESULT =
            Pattern.compile("(?m)^result\\[\\d++]: (?:hal\\.buffer_view\\R)?+([^=\\s]*+)");
    private static final Pattern KERNEL_TIME = Pattern.compile(
            "(?m)^ ++(?:host_execute|dispatch) (?!_initializer)\\S*?dispatch_\\d++_(\\S++) ++count=\\d++ total=(\\d++(?:\\.\\d++)?+) ([num]?s)");
    private static final int SAMPLES = 7;
    private static final int FEW_SAMPLES = 3;

    private final Workspace workspace;
    private final Program program;
    private final String chip;
    private final Device device;
    private final List<String> deviceArguments;
    private final Writer log;
    private final Map<Invocation, List<TensorType>> resultTypes = new HashMap<>();
    private final Map<Invocation, Duration> lastRuns = new HashMap<>();

    /**
     * @param chip what the program was built for
     * @param deviceArguments name the device, so that the runtime has no choice to make
     */
    Runner(Workspace workspace, Program program, String chip, Device device, List<String> deviceArguments, Writer log) {
        this.workspace = workspace;
        this.program = program;
        this.chip = chip;
        this.device = device;
        this.deviceArguments = deviceArguments;
        this.log = log;
    }

    /** Has the runtime create the executables and read the weights, which it does when it makes the context. */
    void load() throws IOException, InterruptedException, RunFailed {
        // Calling __init runs the initializer a second time, and for a moment holds the weights twice.
        boolean roomForTwo = device.memoryBytes() == 0 || program.weightBytes() < device.memoryBytes() / 3;
        if (program.contents().hasInitializer()
                && roomForTwo
                && program.splatted().isEmpty()) {
            require(runModule(List.of("--function=__init")));
            return;
        }
        // The function is looked up only once the context stands, so failing just there proves the load.
        ToolResult result = runModule(List.of("--function=" + NO_SUCH_FUNCTION));
        if (result.exitCode() != 1 || !result.output().contains("looking up function '" + NO_SUCH_FUNCTION + "'")) {
            throw failure(result);
        }
    }

    /** The results, which the next run overwrites. They are raw because .npy has no bf16 or f8. */
    List<Tensor> run(Invocation invocation) throws IOException, InterruptedException, RunFailed {
        List<TensorType> types = resultTypes(invocation);
        List<String> arguments = new ArrayList<>(invocation.arguments());
        List<Tensor> results = new ArrayList<>();
        for (TensorType type : types) {
            Path file = workspace.outputs().resolve("result" + results.size() + ".bin");
            Folders.delete(file);
            arguments.add("--output=@" + file.getFileName());
            results.add(new Tensor(type, file));
        }
        lastRuns.put(invocation, require(runModule(arguments)).elapsed());
        for (Tensor result : results) {
            if (!Folders.isPlainFile(result.file())
                    || Files.size(result.file()) != result.type().bytes()) {
                throw new RunFailed(
                        Evidence.Verdict.CRASHED,
                        Diagnosis.of(
                                "result-missing",
                                Owner.UNKNOWN,
                                invocation.function() + " ended without an error, but did not write its "
                                        + result.type() + " result in full.",
                                "Check this machine's free disk space, and the emulator if there is one."));
            }
        }
        return results;
    }

    Timing benchmark(Invocation invocation) throws IOException, InterruptedException, RunFailed {
        Duration expected = lastRuns.getOrDefault(invocation, Duration.ZERO).multipliedBy(SAMPLES);
        int samples = expected.compareTo(workspace.settings().checkBudget()) > 0 ? FEW_SAMPLES : SAMPLES;
        return benchmark(invocation, samples, workspace.settings().runLimit().multipliedBy(samples));
    }

    /** One time in milliseconds. The median of three leaves out a first call that warms the device up. */
    double sample(Invocation invocation) throws IOException, InterruptedException, RunFailed {
        return benchmark(invocation, FEW_SAMPLES, workspace.settings().runLimit())
                .medianMillis();
    }

    /** By kernel, the time of one call. Empty where the runtime does not tell, as for HIP and CUDA. */
    Map<String, Double> kernelMillis(Invocation invocation) throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(invocation.arguments());
        Collections.addAll(arguments, "--output_max_element_count=0", "--print_device_statistics=true");
        return KERNEL_TIME
                .matcher(runModule(arguments).output())
                .results()
                .collect(Collectors.toMap(
                        row -> row.group(1),
                        row -> Double.parseDouble(row.group(2))
                                * Math.pow(1000, List.of("ns", "us", "ms", "s").indexOf(row.group(3)) - 2),
                        Double::sum));
    }

    /** Takes these for the types of the call's results, in place of the run that would find them out. */
    void expect(Invocation invocation, List<TensorType> types) {
        resultTypes.put(invocation, types);
    }

    private Timing benchmark(Invocation invocation, int samples, Duration limit)
            throws IOException, InterruptedException, RunFailed {
        List<String> arguments = new ArrayList<>(invocation.arguments());
        Collections.addAll(
                arguments,
                "--benchmark_format=json",
                "--benchmark_repetitions=" + samples,
                "--benchmark_min_time=0.02s",
                "--time_unit=ms");
        Path report = workspace.newPrivate();
        require(workspace.run(call(workspace.toolchain().benchmarkModule(), arguments)
                .timeLimit(limit)
                .outputLimit(1 << 20)
                .standardOutputTo(report)));
        return Benchmarks.read(invocation.function(), report);
    }

    /** Where the signature leaves a shape open, one more run has the runtime print the shapes. */
    private List<TensorType> resultTypes(Invocation invocation) throws IOException, InterruptedException, RunFailed {
        List<Optional<TensorType>> declared = invocation.results();
        if (declared.stream().allMatch(type -> type.filter(TensorType::isStatic).isPresent())) {
            return declared.stream().map(Optional::orElseThrow).toList();
        }
        List<TensorType> known = resultTypes.get(invocation);
        if (known != null) {
            return known;
        }
        List<String> arguments = new ArrayList<>(invocation.arguments());
        arguments.add("--output_max_element_count=0");
        List<String> printed = RESULT.matcher(require(runModule(arguments)).output())
                .results()
                .map(match -> match.group(1))
                .toList();
        List<TensorType> types = new ArrayList<>();
        for (int index = 0; index < declared.size(); index++) {
            String text = index < printed.size() ? printed.get(index) : "of no known type";
            Optional<TensorType> actual = TensorType.ofMlir(text).filter(TensorType::isStatic);
            if (actual.isEmpty()) {
                throw new Incomparable("Result " + index + " of " + invocation.function() + " is " + text
                        + ", which gfxkiln cannot compare.");
            }
            types.add(new TensorType(
                    actual.get().shape(),
                    declared.get(index).orElse(actual.get()).element()));
        }
        resultTypes.put(invocation, types);
        return types;
    }

    private ToolResult runModule(List<String> arguments) throws IOException, InterruptedException {
        return workspace.run(call(workspace.toolchain().runModule(), arguments));
    }

    private ToolCall call(Path tool, List<String> arguments) {
        List<String> all = Stream.of(deviceArguments, program.arguments(), arguments)
                .flatMap(List::stream)
                .toList();
        return workspace.call(tool, all, device.driver()).reading(program.files());
    }

    private ToolResult require(ToolResult result) throws IOException, RunFailed {
        if (!result.succeeded()) {
            throw failure(result);
        }
        return result;
    }

    private RunFailed failure(ToolResult result) throws IOException {
        log.append(result.output()).append('\n').flush();
        return RunFailed.of(result, chip, device.chip(), workspace.toolchain().version());
    }

    /** The function ran, but returned something other than a tensor of a known element type. */
    static final class Incomparable extends RunFailed {
        private static final long serialVersionUID = 1;

        Incomparable(String summary) {
            super(
                    Evidence.Verdict.REJECTED,
                    Diagnosis.of(
                            "bad-check",
                            Owner.REQUEST,
                            summary,
                            "Check a function that returns plain integers or floats."));
        }
    }
}
