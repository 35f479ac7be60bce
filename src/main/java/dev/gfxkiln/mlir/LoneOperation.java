package dev.gfxkiln.mlir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes a model of one operation of another, for an operation that is written on one line with all its types. */
public final class LoneOperation {
    /** A longer line holds weights. */
    private static final int MAX_LINE = 4096;

    private static final int MAX_KEPT = 50_000;

    private static final Pattern OPERATION = Pattern.compile(
            "\\s*+(%[\\w$.-]++)(?::\\d++)?+ = (.*) : \\(?+(.*?)\\)? -> \\(?+(.*?)\\)?(?: loc\\(.*)?\\s*+");
    private static final Pattern VALUE = Pattern.compile("%[\\w$.-]++(?:#\\d++)?+");
    private static final Pattern CONSTANT = Pattern.compile(
            "\\s*+(%[\\w$.-]++) = (?:torch\\.constant|torch\\.prim\\.ListConstruct|arith\\.constant|stablehlo\\.constant|torch\\.operator \"onnx\\.Constant\").*+");
    private static final Pattern RESOURCE = Pattern.compile("\\s*+([\\w$.-]++): (\"0x\\p{XDigit}*+\"),?+\\s*+");
    private static final Pattern RESOURCE_USE = Pattern.compile("dense_resource<([\\w$.-]++)>");
    private static final Pattern FUNCTION = Pattern.compile("\\s*+func\\.func .*?( attributes \\{.*})? \\{\\s*+");

    private final Map<String, String> constants = new HashMap<>();
    private final Map<String, String> resources = new HashMap<>();
    private final List<String> aliases = new ArrayList<>();
    private String attributes = "";
    private String operation = "";

    private LoneOperation() {}

    /** Its constant operands are kept, and the others become arguments. Empty if the line holds no such operation. */
    public static Optional<String> cut(Path model, int lineNumber) throws IOException {
        LoneOperation cut = new LoneOperation();
        try (Reader in = new BufferedReader(new InputStreamReader(Files.newInputStream(model), UTF_8))) {
            StringBuilder line = new StringBuilder();
            int number = 1;
            for (int next = in.read(); next >= 0; next = in.read()) {
                if (next == '\n') {
                    cut.read(line.length() < MAX_LINE ? line.toString() : "", number++ - lineNumber);
                    line.setLength(0);
                } else if (line.length() < MAX_LINE) {
                    line.append((char) next);
                }
            }
        }
        return cut.model();
    }

    /** @param distance how far after the operation the line is */
    private void read(String line, int distance) {
        Matcher constant = CONSTANT.matcher(line);
        Matcher resource = RESOURCE.matcher(line);
        Matcher function = FUNCTION.matcher(line);
        if (distance == 0) {
            operation = line;
        } else if (constants.size() + resources.size() + aliases.size() > MAX_KEPT) {
            return;
        } else if (distance < 0 && constant.matches()) {
            constants.put(constant.group(1), withoutPlace(line));
        } else if (distance < 0 && function.matches()) {
            attributes = requireNonNullElse(function.group(1), "");
            constants.clear();
        } else if (resource.matches()) {
            resources.put(resource.group(1), resource.group(2));
        } else if (line.matches("[#!][\\w$]++ = (?!loc\\().*+")) {
            aliases.add(line);
        }
    }

    private Optional<String> model() {
        Matcher parts = OPERATION.matcher(operation);
        if (!parts.matches()) {
            return Optional.empty();
        }
        List<String> operands = values(parts.group(2));
        List<String> types = split(parts.group(3));
        if (operands.size() != types.size()) {
            return Optional.empty();
        }
        Set<String> body = new LinkedHashSet<>();
        Set<String> arguments = new LinkedHashSet<>();
        for (int i = 0; i < operands.size(); i++) {
            if (!define(operands.get(i), body, 0)) {
                arguments.add(operands.get(i).replace('#', '_') + ": " + types.get(i));
            }
        }
        body.add(VALUE.matcher(withoutPlace(operation))
                .replaceAll(value -> Matcher.quoteReplacement(value.group().replace('#', '_'))));
        String results = parts.group(4);
        int count = split(results).size();
        String returned = IntStream.range(0, count)
                .mapToObj(i -> parts.group(1) + (count == 1 ? "" : "#" + i))
                .collect(joining(", "));
        String text = aliases.stream().map(alias -> alias + "\n").collect(joining())
                + "func.func @main(" + String.join(", ", arguments) + ") -> (" + results + ")" + attributes + " {\n"
                + String.join("\n", body) + "\n    return " + returned + " : " + results + "\n}\n";
        String used = RESOURCE_USE
                .matcher(text)
                .results()
                .map(use -> use.group(1))
                .distinct()
                .filter(resources::containsKey)
                .map(name -> name + ": " + resources.get(name))
                .collect(joining(", "));
        return Optional.of(used.isEmpty() ? text : text + "{-# dialect_resources: { builtin: { " + used + " } } #-}\n");
    }

    /** Adds the lines that make a value, if it is a small constant or a list of them. */
    private boolean define(String value, Set<String> body, int depth) {
        String line = constants.get(value);
        if (line == null
                || depth > 1
                || RESOURCE_USE.matcher(line).results().anyMatch(use -> !resources.containsKey(use.group(1)))
                || !values(line.substring(line.indexOf('='))).stream()
                        .allMatch(part -> define(part, body, depth + 1))) {
            return false;
        }
        body.add(line);
        return true;
    }

    private static List<String> values(String text) {
        return VALUE.matcher(text).results().map(MatchResult::group).toList();
    }

    private static String withoutPlace(String line) {
        return line.replaceFirst(" loc\\(.*", "");
    }

    /** At the commas that are outside every type. */
    private static List<String> split(String types) {
        List<String> parts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (int i = 0; i < types.length(); i++) {
            depth += types.charAt(i) == '<' ? 1 : types.charAt(i) == '>' ? -1 : 0;
            if (depth == 0 && types.charAt(i) == ',') {
                parts.add(types.substring(start, i).strip());
                start = i + 1;
            }
        }
        parts.add(types.substring(start).strip());
        return parts;
    }
}
