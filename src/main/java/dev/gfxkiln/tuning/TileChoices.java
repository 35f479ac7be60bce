package dev.gfxkiln.tuning;

import com.google.common.math.LongMath;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The configs that are worth trying for one contraction, in IREE's tile-and-fuse pipeline.
 *
 * @param sizes each loop's in the run that is being tuned
 * @param intrinsics the matrix instructions that the chip has, such as WMMAR3_F32_16x16x16_F16
 */
record TileChoices(Contraction kernel, List<Long> sizes, List<String> intrinsics, int waveSize) {
    private static final int MAX_INTRINSICS = 2;
    private static final int MAX_THREADS = 1024;
    private static final int SMALL_FILTER = 7;
    private static final Pattern INTRINSIC =
            Pattern.compile("(?!NV_WMMA|V)\\w+_(B?F\\d+)_(\\d+)x(\\d+)x(\\d+)_(B?F\\d+)");

    /** Threads along the outer and the inner axis, the elements that each computes, and the step through K. */
    private record Threads(int outer, int inner, int outerEach, int innerEach, int step, boolean shared) {}

    /** Waves along M and N, the instructions that each issues along them, and along K. */
    private record Waves(int m, int n, int mEach, int nEach, int steps) {}

    private static final List<Threads> THREADS = List.of(
            new Threads(16, 16, 1, 1, 32, true),
            new Threads(8, 16, 2, 2, 32, true),
            new Threads(4, 16, 1, 1, 128, true),
            new Threads(8, 16, 1, 1, 128, true),
            new Threads(16, 16, 2, 2, 64, true),
            new Threads(16, 16, 4, 4, 16, true),
            new Threads(16, 16, 8, 4, 16, true),
            new Threads(4, 32, 1, 1, 16, false),
            new Threads(8, 16, 1, 1, 4, false),
            new Threads(4, 32, 2, 1, 8, false),
            new Threads(4, 32, 4, 1, 4, false),
            new Threads(2, 32, 8, 1, 2, false),
            new Threads(8, 16, 2, 2, 8, false),
            new Threads(4, 16, 4, 2, 2, false));
    private static final List<Waves> WAVES = List.of(
            new Waves(2, 2, 1, 1, 8),
            new Waves(1, 2, 1, 1, 8),
            new Waves(2, 2, 1, 2, 4),
            new Waves(1, 4, 1, 1, 16),
            new Waves(2, 2, 2, 2, 4),
            new Waves(2, 2, 2, 4, 2),
            new Waves(2, 2, 4, 4, 2),
            new Waves(4, 2, 2, 4, 2));

    record Choice(String description, String config, long threads) {}

    /** Those that use the matrix unit come first. */
    List<Choice> all() {
        Stream<Choice> matrix = intrinsics.stream()
                .map(INTRINSIC::matcher)
                .filter(intrinsic -> intrinsic.matches()
                        && !kernel.isConvolution()
                        && intrinsic.group(1).equalsIgnoreCase(kernel.element(2))
                        && intrinsic.group(5).equalsIgnoreCase(kernel.element(0))
                        && intrinsic.group(5).equalsIgnoreCase(kernel.element(1)))
                .limit(MAX_INTRINSICS)
                .flatMap(intrinsic -> WAVES.stream().map(waves -> onMatrixUnit(intrinsic, waves)));
        Set<String> seen = new HashSet<>();
        return Stream.concat(matrix, THREADS.stream().map(this::onThreads))
                .filter(choice -> choice.threads() <= MAX_THREADS && seen.add(choice.config()))
                .toList();
    }

    private Choice onMatrixUnit(MatchResult intrinsic, Waves waves) {
        int m = last(Contraction.Role.M);
        int n = last(Contraction.Role.N);
        int k = last(Contraction.Role.K);
        long[] workgroup = each(1, 0);
        long[] subgroup = each(0, 0);
        long[] reduction = each(0, 1);
        workgroup[m] = Long.parseLong(intrinsic.group(2)) * waves.m * waves.mEach;
        workgroup[n] = Long.parseLong(intrinsic.group(3)) * waves.n * waves.nEach;
        subgroup[m] = waves.mEach;
        subgroup[n] = waves.nEach;
        long depth = Long.parseLong(intrinsic.group(4));
        reduction[k] = Math.min(waves.steps, LongMath.divide(sizes.get(k), depth, RoundingMode.CEILING));
        long[] elements = reduction.clone();
        elements[k] *= depth;
        return new Choice(
                intrinsic.group() + " in tiles of " + workgroup[m] + "x" + workgroup[n] + "x" + elements[k],
                config(
                        "mma_kind = #iree_gpu.mma_layout<" + intrinsic.group() + ">, promote_operands = [0, 1], "
                                + padding(workgroup, elements) + "workgroup = " + Arrays.toString(workgroup)
                                + ", subgroup = " + Arrays.toString(subgroup) + ", reduction = "
                                + Arrays.toString(reduction),
                        (long) waves.m * waves.n * waveSize,
                        ", {gpu_pipeline_options = #iree_gpu.pipeline_options<prefetch_num_stages = 2>}"),
                (long) waves.m * waves.n * waveSize);
    }

    /** Neighbouring threads take neighbouring elements of the output. What a short row leaves over goes to the next axis. */
    private Choice onThreads(Threads wanted) {
        List<Integer> output = kernel.outputLoops();
        int inner = output.get(output.size() - 1);
        int outer = last(kernel.role(inner) == Contraction.Role.M ? Contraction.Role.N : Contraction.Role.M);
        boolean padded = wanted.shared && !kernel.isConvolution();
        long[] workgroup = each(1, 0);
        long[] thread = each(1, 0);
        long[] reduction = each(0, 1);
        tile(outer, wanted.outer, wanted.outerEach, padded, workgroup, thread);
        long left = wanted.inner / tile(inner, wanted.inner, wanted.innerEach, padded, workgroup, thread);
        int beside = output.get(output.size() - 2);
        if (beside != outer && kernel.role(beside) == kernel.role(inner) && left > 1) {
            tile(beside, left, 1, false, workgroup, thread);
        }
        int deepest = kernel.loops(Contraction.Role.K)
                .boxed()
                .max(Comparator.comparing(sizes::get))
                .orElseThrow();
        kernel.loops(Contraction.Role.K)
                .filter(loop -> loop != deepest && kernel.size(loop) > 0 && kernel.size(loop) <= SMALL_FILTER)
                .forEach(loop -> reduction[loop] = kernel.size(loop));
        reduction[deepest] =
                fit(deepest, Math.max(1, wanted.step / (kernel.isConvolution() && wanted.shared ? 8 : 1)), padded);
        long threads = output.stream()
                .mapToLong(loop -> workgroup[loop] / thread[loop])
                .reduce(1, Math::multiplyExact);
        return new Choice(
                "tiles of " + workgroup[outer] + "x" + workgroup[inner] + "x" + reduction[deepest] + " on " + threads
                        + " threads" + (wanted.shared ? ", through shared memory" : ""),
                config(
                        (wanted.shared ? "promote_operands = [0, 1], " : "")
                                + (padded ? padding(workgroup, reduction) : "") + "workgroup = "
                                + Arrays.toString(workgroup) + ", thread = " + Arrays.toString(thread)
                                + ", reduction = " + Arrays.toString(reduction),
                        LongMath.divide(threads, waveSize, RoundingMode.CEILING) * waveSize,
                        ""),
                threads);
    }

    /** Returns how many threads it got. */
    private long tile(int loop, long threads, long each, boolean padded, long[] workgroup, long[] thread) {
        workgroup[loop] = fit(loop, threads * each, padded);
        thread[loop] = LongMath.gcd(each, workgroup[loop]);
        return workgroup[loop] / thread[loop];
    }

    /** The largest tile up to {@code wanted} that divides the loop. Padding lets any tile do, and a dynamic loop has no divisor. */
    private long fit(int loop, long wanted, boolean padded) {
        long size = kernel.size(loop);
        long most = Math.min(wanted, LongMath.ceilingPowerOfTwo(sizes.get(loop)));
        long divisor = LongStream.rangeClosed(1, most)
                .filter(tile -> size > 0 && size % tile == 0)
                .max()
                .orElse(0);
        return size < 0 || (padded && 2 * divisor <= most) ? most : divisor;
    }

    private String padding(long[] workgroup, long[] reduction) {
        long[] tiles = IntStream.range(0, workgroup.length)
                .mapToLong(loop -> workgroup[loop] + reduction[loop])
                .toArray();
        boolean whole = IntStream.range(0, tiles.length)
                .allMatch(loop -> tiles[loop] == 1 || (kernel.size(loop) > 0 && kernel.size(loop) % tiles[loop] == 0));
        return whole ? "" : "padding = " + Arrays.toString(tiles) + ", ";
    }

    private String config(String tiles, long threads, String options) {
        return "#iree_codegen.compilation_info<lowering_config = #iree_gpu.lowering_config<{" + tiles
                + "}>, translation_info = #iree_codegen.translation_info<pipeline = #iree_gpu.pipeline<TileAndFuse> workgroup_size = ["
                + threads + ", 1, 1] subgroup_size = " + waveSize + options + ">>";
    }

    private long[] each(long parallel, long reduced) {
        return IntStream.range(0, kernel.loopCount())
                .mapToLong(loop -> kernel.role(loop) == Contraction.Role.K ? reduced : parallel)
                .toArray();
    }

    private int last(Contraction.Role role) {
        return kernel.loops(role).max().orElseThrow();
    }
}
