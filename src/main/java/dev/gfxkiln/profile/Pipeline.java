package dev.gfxkiln.profile;

import dev.gfxkiln.failure.Failure;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A preprocessing pipeline, as a list of passes that each run on the module or on its functions. The grammar is a strict
 * part of MLIR's: no quotes, and no brackets in an option, since an option can hold a whole pipeline of its own.
 */
record Pipeline(List<Step> steps) {
    static final String FLAG = "iree-preprocessing-pass-pipeline";
    static final String MODULE = "builtin.module";
    static final String FUNCTIONS = "util.func";

    private static final Set<String> FUNCTION_ANCHORS = Set.of(FUNCTIONS, "func.func", "any");
    private static final Pattern TOKEN = Pattern.compile("\\s*+([\\w.-]++(?:\\{[^{}]*+})?|[(),])\\s*+");
    private static final Pattern OPTION = Pattern.compile("[\\w-]++(?:=[\\w-]++)?");

    /**
     * One pass.
     *
     * @param options each written {@code name=value}
     * @param anchor the operation that it is nested under
     */
    record Step(String pass, List<String> options, String anchor) {
        @Override
        public String toString() {
            return options.isEmpty() ? pass : pass + "{" + String.join(" ", options) + "}";
        }
    }

    static Pipeline parse(String text) {
        Deque<String> tokens = new ArrayDeque<>();
        Matcher token = TOKEN.matcher(text);
        for (int at = 0; at < text.length(); at = token.end()) {
            if (!token.region(at, text.length()).lookingAt()) {
                throw malformed(
                        "cannot be read from '" + text.substring(at, Math.min(text.length(), at + 40)) + "' on");
            }
            tokens.add(token.group(1));
        }
        if (!MODULE.equals(tokens.poll()) || !"(".equals(tokens.poll())) {
            throw malformed("must start with builtin.module(");
        }
        List<Step> steps = new ArrayList<>();
        readList(tokens, MODULE, steps);
        if (!tokens.isEmpty()) {
            throw malformed("goes on after its last bracket, with '" + tokens.peek() + "'");
        }
        return new Pipeline(List.copyOf(steps));
    }

    private static void readList(Deque<String> tokens, String anchor, List<Step> steps) {
        String separator = ")".equals(tokens.peek()) ? tokens.poll() : ",";
        while (",".equals(separator)) {
            String item = tokens.poll();
            if (item == null || "(),".contains(item)) {
                throw malformed("lacks a pass after a comma or a bracket");
            }
            if ("(".equals(tokens.peek())) {
                if (!anchor.equals(MODULE) || !FUNCTION_ANCHORS.contains(item)) {
                    throw malformed("nests passes under '" + item
                            + "', but they can run only on the module or under util.func(...)");
                }
                tokens.poll();
                readList(tokens, item, steps);
            } else {
                steps.add(step(item, anchor));
            }
            separator = tokens.poll();
        }
        if (!")".equals(separator)) {
            throw malformed(separator == null ? "lacks a closing bracket" : "lacks a comma before '" + separator + "'");
        }
    }

    private static Step step(String item, String anchor) {
        String[] parts = item.split("[{}]");
        List<String> options = parts.length < 2 || parts[1].isBlank()
                ? List.of()
                : List.of(parts[1].strip().split("\\s+"));
        for (String option : options) {
            if (!OPTION.matcher(option).matches()) {
                throw malformed(
                        "gives " + parts[0] + " the option '" + option + "', but an option's value must be one word");
            }
        }
        return new Step(parts[0], options, anchor);
    }

    private static Failure malformed(String cause) {
        return Failure.badInput("--" + FLAG + " is refused: the pipeline " + cause + ".");
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",", MODULE + "(", ")");
        int start = 0;
        while (start < steps.size()) {
            String anchor = steps.get(start).anchor();
            List<String> run = steps.stream()
                    .skip(start)
                    .takeWhile(step -> step.anchor().equals(anchor))
                    .map(Step::toString)
                    .toList();
            text.add(anchor.equals(MODULE) ? String.join(",", run) : anchor + "(" + String.join(",", run) + ")");
            start += run.size();
        }
        return text.toString();
    }
}
