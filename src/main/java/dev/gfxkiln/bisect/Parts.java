package dev.gfxkiln.bisect;

import dev.gfxkiln.diagnosis.Diagnosis;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A command line as the parts that could be dropped: its flags, and the single passes of its pipelines. */
final class Parts {
    private static final String PIPELINE = "--iree-preprocessing-pass-pipeline=";

    /** Without these the compile would be for another chip, or for none. */
    private static final Pattern TARGET = Pattern.compile(
            "--iree-(?:hal-target-(?:device|backends)|hal-local-target-device-backends"
                    + "|hal-cuda-llvm-target-arch|(?:rocm|hip|cuda|vulkan|llvmcpu)-target(?:-(?:chip|features|triple|cpu|cpu-features))?)=.*");

    /** What breaks compiles most often comes first. A wrong guess costs compiles, never the answer. */
    private static final List<Pattern> USUAL_SUSPECTS = Stream.of(
                    "spec|transform-dialect", "aggressive-fusion", "fus|opt-level", "codegen|llvmgpu|tiling")
            .map(Pattern::compile)
            .toList();

    /** The characters from {@code start} to {@code end} of one flag: a pass, or else all of it. */
    record Part(int flag, int start, int end) {}

    private final List<String> flags;
    private final List<Part> parts = new ArrayList<>();

    Parts(List<String> flags) {
        this.flags = flags;
        for (int index = 0; index < flags.size(); index++) {
            String flag = flags.get(index);
            List<Part> passes = flag.startsWith(PIPELINE) ? passes(index, flag) : List.of();
            if (!passes.isEmpty()) {
                parts.addAll(passes);
            } else if (!TARGET.matcher(flag).matches()) {
                parts.add(new Part(index, 0, flag.length()));
            }
        }
    }

    /** Empty when the brackets do not balance, so that such a flag goes as a whole. */
    private static List<Part> passes(int index, String flag) {
        List<Part> passes = new ArrayList<>();
        int braces = 0;
        int depth = 0;
        int start = PIPELINE.length();
        for (int i = start; i <= flag.length() && depth >= 0; i++) {
            char character = i == flag.length() ? ',' : flag.charAt(i);
            braces += character == '{' ? 1 : character == '}' ? -1 : 0;
            if (braces == 0 && "(,)".indexOf(character) >= 0) {
                if (character != '(' && !flag.substring(start, i).isBlank()) {
                    passes.add(new Part(index, start, i));
                }
                depth += character == '(' ? 1 : character == ')' ? -1 : 0;
                start = i + 1;
            }
        }
        return depth == 0 && braces == 0 ? passes : List.of();
    }

    List<Part> all() {
        return parts;
    }

    String flag(Part part) {
        return flags.get(part.flag());
    }

    String text(Part part) {
        return flag(part).substring(part.start(), part.end()).strip();
    }

    boolean isPass(Part part) {
        return part.start() > 0;
    }

    /** The part as a flag of its own: a pass is its pipeline with the other passes left out. */
    String alone(Part part) {
        Set<Part> others = new HashSet<>(parts);
        others.remove(part);
        return rewrite(part.flag(), others).orElseThrow();
    }

    List<String> without(Set<Part> dropped) {
        return IntStream.range(0, flags.size())
                .mapToObj(index -> rewrite(index, dropped))
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<String> rewrite(int index, Set<Part> dropped) {
        List<Part> own = parts.stream().filter(part -> part.flag() == index).toList();
        if (Collections.disjoint(own, dropped)) {
            return Optional.of(flags.get(index));
        }
        if (dropped.containsAll(own)) {
            return Optional.empty();
        }
        StringBuilder flag = new StringBuilder(flags.get(index));
        for (int i = own.size() - 1; i >= 0; i--) {
            if (dropped.contains(own.get(i))) {
                cut(flag, own.get(i).start(), own.get(i).end());
            }
        }
        return Optional.of(flag.toString());
    }

    /** Removes an element with one comma, and then the nest that it leaves empty. Text before it does not move. */
    private static void cut(StringBuilder flag, int start, int end) {
        int to = end;
        while (to < flag.length() && Character.isWhitespace(flag.charAt(to))) {
            to++;
        }
        if (to < flag.length() && flag.charAt(to) == ',') {
            flag.delete(start, to + 1);
        } else if (flag.charAt(start - 1) == ',') {
            flag.delete(start - 1, to);
        } else {
            int anchor = start - 1;
            while (anchor > PIPELINE.length() && "(,".indexOf(flag.charAt(anchor - 1)) < 0) {
                anchor--;
            }
            cut(flag, anchor, flag.indexOf(")", to) + 1);
        }
    }

    /** Most suspect first: what the failure names, then passes from the last, then the usual flags. */
    List<Part> bySuspicion(Diagnosis failure, boolean inPreprocessing) {
        return parts.stream()
                .sorted(Comparator.comparingInt((Part part) -> rank(part, failure, inPreprocessing))
                        .thenComparing(Part::flag, Comparator.reverseOrder())
                        .thenComparing(Part::start, Comparator.reverseOrder()))
                .toList();
    }

    private int rank(Part part, Diagnosis failure, boolean inPreprocessing) {
        String text = text(part);
        if (failure.summary().contains(text.split("[={]", 2)[0])) {
            return -2;
        }
        if (isPass(part) || text.contains("preprocessing")) {
            return inPreprocessing ? -1 : 2;
        }
        return (int) USUAL_SUSPECTS.stream()
                .takeWhile(suspect -> !suspect.matcher(text).find())
                .count();
    }
}
