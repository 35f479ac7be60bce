package dev.gfxkiln.tuning;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.api.work.CacheKey;
import dev.gfxkiln.api.work.KernelsJob;
import dev.gfxkiln.api.work.SpecJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.compile.Compiler;
import dev.gfxkiln.compile.PartialCompiles;
import dev.gfxkiln.files.TemporaryFolder;
import dev.gfxkiln.sandbox.JobContext;
import dev.gfxkiln.sandbox.Sandbox;
import dev.gfxkiln.tensor.Npy;
import dev.gfxkiln.tensor.TensorText;
import dev.gfxkiln.tensor.TensorType;
import dev.gfxkiln.toolchain.ToolchainCache;
import dev.gfxkiln.validation.Coverage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a {@link KernelsJob}. The sizes that dynamic kernels have in one call come from the compiler too: the model is
 * stopped once its dispatches are formed, its inputs' sizes are written in, and the compile goes on.
 */
public final class KernelFinder {
    private static final int MAX_KERNELS = 24;
    private static final String DISPATCHES = "dispatches.mlir";
    private static final String SIZED = "sized.mlir";
    private static final Pattern FUNCTION = Pattern.compile("\\s*+util\\.(?:func \\w++ @([\\w.]++)|initializer).*");
    private static final Pattern SIZE =
            Pattern.compile("hal\\.buffer_view\\.dim<%arg(\\d{1,4}) : !hal\\.buffer_view>\\[(\\d{1,2})]");
    private static final Pattern CALL = Pattern.compile("flow\\.dispatch @[\\w$]++::@([\\w$]++)");
    private static final Pattern INTRINSICS = Pattern.compile("[ ,]mma = \\[<([\\w<>, ]*)>]");

    private final ToolchainCache toolchains;
    private final Sandbox sandbox;

    public KernelFinder(ToolchainCache toolchains, Sandbox sandbox) {
        this.toolchains = toolchains;
        this.sandbox = sandbox;
    }

    private record Sized(Contraction kernel, List<Long> sizes) {
        double operations() {
            return sizes.stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b);
        }
    }

    private record Use(String name, int calls) {}

    public KernelsJob.Found run(KernelsJob job, JobContext context) throws IOException, InterruptedException {
        try (TemporaryFolder temporary = TemporaryFolder.in(context.folder(), "kernels")) {
            Path work = temporary.path();
            PartialCompiles compiles = new PartialCompiles(toolchains, sandbox, job.compile(), context, work);
            compiles.run(
                    Compiler.INPUT,
                    List.of(
                            "--compile-to=flow",
                            "--mlir-elide-elementsattrs-if-larger=1024",
                            "--mlir-elide-resource-strings-if-larger=8192"),
                    DISPATCHES,
                    line -> {});
            Multiset<String> calls = writeSizes(job, context, work);
            KernelDump declared = new KernelDump();
            KernelDump known = new KernelDump();
            List<String> resume = Stream.concat(Stream.of("--compile-from=flow"), KernelDump.FLAGS.stream())
                    .toList();
            compiles.run(DISPATCHES, resume, "/dev/null", declared);
            compiles.run(SIZED, resume, "/dev/null", known);

            Map<String, Contraction> withSizes = known.byDispatch();
            Map<Contraction, Sized> kernels = new LinkedHashMap<>();
            Map<Contraction, Use> uses = new HashMap<>();
            declared.byDispatch()
                    .forEach((dispatch, kernel) -> kernel.sizesAsIn(withSizes.getOrDefault(dispatch, kernel))
                            .filter(sizes -> calls.contains(dispatch))
                            .ifPresent(sizes -> {
                                kernels.putIfAbsent(kernel, new Sized(kernel, sizes));
                                uses.merge(
                                        kernel,
                                        new Use(dispatch.replaceFirst(".*dispatch_\\d+_", ""), calls.count(dispatch)),
                                        (a, b) -> new Use(a.name, a.calls + b.calls));
                            }));
            List<Sized> largest = kernels.values().stream()
                    .sorted(Comparator.comparingDouble(
                            sized -> -sized.operations() * requireNonNull(uses.get(sized.kernel)).calls))
                    .limit(MAX_KERNELS)
                    .toList();
            List<String> intrinsics = intrinsics(work);
            List<KernelsJob.Kernel> found = new ArrayList<>();
            for (Sized sized : largest) {
                Optional<String> model = KernelModel.of(sized.kernel);
                if (model.isPresent()) {
                    Blob source = context.outputs().put(Files.writeString(work.resolve("kernel.mlir"), model.get()));
                    found.add(
                            describe(job, sized, requireNonNull(uses.get(sized.kernel)), source, intrinsics, context));
                }
            }
            return new KernelsJob.Found(found);
        }
    }

    private static KernelsJob.Kernel describe(
            KernelsJob job, Sized sized, Use use, Blob model, List<String> intrinsics, JobContext context)
            throws IOException {
        Contraction kernel = sized.kernel;
        String matcher = TuningSpec.matcher(kernel);
        ChipCatalog chips = ChipCatalog.standard();
        int waveSize = chips.processor(chips.parse(job.compile().chip()).processor())
                .orElseThrow()
                .waveSize();
        List<KernelsJob.Candidate> candidates = new ArrayList<>();
        for (TileChoices.Choice choice : new TileChoices(kernel, sized.sizes, intrinsics, waveSize).all()) {
            Blob spec = TuningSpec.store(List.of(new SpecJob.Entry("The kernel.", matcher, choice.config())), context);
            candidates.add(new KernelsJob.Candidate(choice.description(), choice.config(), spec));
        }
        List<String> shapes = IntStream.of(0, 1)
                .mapToObj(operand -> kernel.typeWith(operand, sized.sizes).toString())
                .toList();
        return new KernelsJob.Kernel(
                CacheKey.of(matcher, shapes), use.name, use.calls, model, shapes, matcher, candidates);
    }

    /** Copies the dispatched model with the call's sizes in place of those of its arguments, and counts the call's dispatches. */
    private static Multiset<String> writeSizes(KernelsJob job, JobContext context, Path work) throws IOException {
        List<TensorType> arguments = new ArrayList<>();
        for (TensorValue value : job.arguments()) {
            arguments.add(type(value, context, work));
        }
        Multiset<String> calls = HashMultiset.create();
        boolean inside = false;
        try (BufferedReader in = Files.newBufferedReader(work.resolve(DISPATCHES));
                Writer out = Files.newBufferedWriter(work.resolve(SIZED))) {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                Matcher function = FUNCTION.matcher(line);
                inside = function.matches() ? Coverage.plainName(job.function()).equals(function.group(1)) : inside;
                if (inside) {
                    CALL.matcher(line).results().forEach(call -> calls.add(call.group(1)));
                }
                out.append(inside ? SIZE.matcher(line).replaceAll(size -> constant(size, arguments)) : line)
                        .append('\n');
            }
        }
        return calls;
    }

    private static String constant(MatchResult size, List<TensorType> arguments) {
        int argument = Integer.parseInt(size.group(1));
        int axis = Integer.parseInt(size.group(2));
        return argument < arguments.size()
                        && axis < arguments.get(argument).shape().size()
                ? "arith.constant " + arguments.get(argument).shape().get(axis)
                : size.group();
    }

    /** A bare number has the function's own shape, which is static. */
    private static TensorType type(TensorValue value, JobContext context, Path work) throws IOException {
        Blob file = value.file();
        String text = requireNonNullElse(value.type(), requireNonNullElse(value.text(), ""));
        return file != null && value.type() == null
                ? Npy.read(context.blobs().get(file), file.name(), work.resolve("argument.bin"))
                        .type()
                : TensorType.parse(
                        TensorText.isBareNumber(text)
                                ? "f32"
                                : text.replaceFirst("(?s)=.*", "").strip());
    }

    /** As the compiler lists them in the model's target. */
    private static List<String> intrinsics(Path work) throws IOException {
        try (Stream<String> lines = Files.lines(work.resolve(DISPATCHES))) {
            return lines.map(INTRINSICS::matcher)
                    .filter(Matcher::find)
                    .findFirst()
                    .map(list -> Splitter.on(">, <").splitToList(list.group(1)))
                    .orElse(List.of());
        }
    }
}
