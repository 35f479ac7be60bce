package dev.gfxkiln.tuning;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.gfxkiln.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A matmul or a convolution as the compiler sees it when it applies a tuning spec.
 *
 * @param maps the indexing maps of its two inputs and its output, as MLIR writes them
 * @param types of the same three
 */
record Contraction(List<String> maps, List<TensorType> types) {
    private static final Pattern OPERATION = Pattern.compile(
            "\\s*+%\\w++ = linalg\\.(generic|matmul|batch_matmul) (.*?)ins\\(%[\\w#]++, %[\\w#]++ : (tensor<[?\\w]++>), (tensor<[?\\w]++>)\\) outs\\(%[\\w#]++ : (tensor<[?\\w]++>)\\).*");
    private static final Pattern MAP = Pattern.compile("affine_map<\\([d\\d, ]*+\\) -> \\(([d\\d, +*]*+)\\)>");
    private static final Pattern LOOP = Pattern.compile("d(\\d++)(?: \\* (\\d++))?+");
    private static final Map<String, List<String>> NAMED_MAPS = Map.of(
            "matmul", maps("d0, d1, d2", "d0, d2", "d2, d1", "d0, d1"),
            "batch_matmul", maps("d0, d1, d2, d3", "d0, d1, d3", "d0, d3, d2", "d0, d1, d2"));

    /** What a loop runs over. A convolution's picture is M, its output channels are N, and its filter is K. */
    enum Role {
        BATCH,
        M,
        N,
        K
    }

    /** @param body the lines of its region; none for a named operation */
    static Optional<Contraction> parse(String line, List<String> body) {
        Matcher operation = OPERATION.matcher(line);
        if (!operation.matches()) {
            return Optional.empty();
        }
        List<String> written = MAP.matcher(operation.group(2))
                .results()
                .map(MatchResult::group)
                .toList();
        List<String> maps = written.isEmpty() ? NAMED_MAPS.getOrDefault(operation.group(1), written) : written;
        List<TensorType> types = IntStream.of(3, 4, 5)
                .boxed()
                .flatMap(group -> TensorType.ofMlir(operation.group(group)).stream())
                .toList();
        boolean multipliesAndAdds = !operation.group(1).equals("generic")
                || body.stream()
                        .filter(text -> text.contains(" = ") && !text.contains("arith.extf"))
                        .map(text -> text.replaceFirst(".* = (\\S+).*", "$1"))
                        .toList()
                        .equals(List.of("arith.mulf", "arith.addf"));
        if (maps.size() != 3
                || types.size() != 3
                || !multipliesAndAdds
                || !types.stream().allMatch(type -> type.element().isFloat())) {
            return Optional.empty();
        }
        return Optional.of(new Contraction(maps, types))
                .filter(found -> Stream.of(Role.M, Role.N, Role.K)
                        .allMatch(role -> found.loops(role).findAny().isPresent()));
    }

    int loopCount() {
        return (int) LOOP.matcher(maps.get(0).substring(0, maps.get(0).indexOf("->")))
                .results()
                .count();
    }

    Role role(int loop) {
        boolean left = uses(0, loop);
        boolean right = uses(1, loop);
        return !uses(2, loop) ? Role.K : left == right ? Role.BATCH : left ? Role.M : Role.N;
    }

    IntStream loops(Role role) {
        return IntStream.range(0, loopCount()).filter(loop -> role(loop) == role);
    }

    /** The loops of the output's axes, outermost first. */
    List<Integer> outputLoops() {
        return axes(2).stream().map(axis -> Integer.valueOf(axis.substring(1))).toList();
    }

    /** {@link TensorType#DYNAMIC} where the types do not say. */
    long size(int loop) {
        return IntStream.range(0, 3)
                .filter(operand -> axes(operand).contains("d" + loop))
                .mapToLong(
                        operand -> types.get(operand).shape().get(axes(operand).indexOf("d" + loop)))
                .max()
                .orElse(TensorType.DYNAMIC);
    }

    boolean isConvolution() {
        return maps.get(0).contains("+");
    }

    /**
     * Each loop's size in a run. The compiler splits and joins dynamic loops, so only the product of each role can be
     * taken from the same kernel with its sizes known. Empty where that does not settle them.
     */
    Optional<List<Long>> sizesAsIn(Contraction known) {
        List<Long> sizes =
                IntStream.range(0, loopCount()).mapToObj(this::size).collect(Collectors.toCollection(ArrayList::new));
        for (Role role : Role.values()) {
            long rest = known.loops(role)
                            .mapToLong(loop -> Math.max(0, known.size(loop)))
                            .reduce(1, Math::multiplyExact)
                    / loops(role).mapToLong(loop -> Math.max(1, size(loop))).reduce(1, Math::multiplyExact);
            for (int loop : loops(role).filter(each -> size(each) < 0).toArray()) {
                sizes.set(loop, rest);
                rest = Math.min(rest, 1);
            }
        }
        return sizes.contains(0L) ? Optional.empty() : Optional.of(sizes);
    }

    /** The type of an operand when the loops have these sizes. */
    TensorType typeWith(int operand, List<Long> sizes) {
        TensorType declared = types.get(operand);
        List<Long> shape = new ArrayList<>();
        for (String axis : axes(operand)) {
            long reach = 1
                    + LOOP.matcher(axis)
                            .results()
                            .mapToLong(term -> (sizes.get(Integer.parseInt(term.group(1))) - 1)
                                    * Long.parseLong(requireNonNullElse(term.group(2), "1")))
                            .sum();
            shape.add(Math.max(reach, declared.shape().get(shape.size())));
        }
        return new TensorType(shape, declared.element());
    }

    String element(int operand) {
        String type = mlirType(operand);
        return type.substring(Math.max(type.lastIndexOf('x'), type.indexOf('<')) + 1, type.length() - 1);
    }

    String mlirType(int operand) {
        return "tensor<" + types.get(operand) + ">";
    }

    /** For each axis of an operand, its expression of the loops. */
    List<String> axes(int operand) {
        return Splitter.on(", ").splitToList(MAP.matcher(maps.get(operand)).replaceFirst("$1"));
    }

    private boolean uses(int operand, int loop) {
        return LOOP.matcher(String.join(" ", axes(operand)))
                .results()
                .anyMatch(term -> term.group(1).equals(String.valueOf(loop)));
    }

    private static List<String> maps(String loops, String... results) {
        return Stream.of(results)
                .map(axes -> "affine_map<(" + loops + ") -> (" + axes + ")>")
                .toList();
    }
}
