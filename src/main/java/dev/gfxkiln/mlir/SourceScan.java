package dev.gfxkiln.mlir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.tensor.Arithmetic;
import dev.gfxkiln.weights.Parameter;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gathers {@link SourceFacts} from the pieces of a model. */
final class SourceScan {
    static final int MAX_PARAMETERS = 50_000;
    private static final int MAX_CHARACTERS = 8 << 20;
    private static final int MAX_ALIAS = 200;

    private static final Pattern PARAMETER =
            Pattern.compile("#(?:stream|flow)\\.parameter\\.named<\\s*+(?:\"([^\"]*+)\"\\s*+::\\s*+)?+"
                    + "\"([^\"]*+)\"\\s*+(,)?+\\s*+(?:>\\s*+:\\s*+(tensor<[^<>]{1,500}+(?:<\\w++>)?+>|![\\w$]++))?");
    private static final Pattern ALIAS = Pattern.compile("\\s*+(![\\w$]++)\\s*+=\\s*+(.*+)");
    private static final Pattern ALIAS_USE = Pattern.compile("![\\w$]++(?![.<])");
    private static final Pattern OPERATION =
            Pattern.compile("\\s*+%[^=]*+=\\s*+(?:torch\\.operator\\s*+)?+\"?+([\\w.]++)");
    private static final Pattern LOCATION_NAME = Pattern.compile("\\(\"[^\"]*+\"");
    private static final Pattern ELEMENT =
            Pattern.compile("(?<![a-wyzA-Z_%@#.])(b?f(?:16|32|64)|f[468]E\\w++|[su]?i\\d++|index)\\b");
    private static final Pattern QUANTIZES =
            Pattern.compile("(?i)(?<!de)quantize(?:linear|_per_)|qlinear|uniform_quantize");

    /** These pass values on as they are, so the type of their result says nothing of rounding. */
    private static final Pattern ONLY_MOVES =
            Pattern.compile("(?i)global|load|constant|literal|empty|fill|transpose|permute|view"
                    + "|shape|slice|select|gather|embedding|extract|insert|broadcast|expand|squeeze|flatten|concat|\\.cat$|\\.t$"
                    + "|clone|identity|builtin_tensor|info_cast|tensor\\.|\\.ext[fsu]|call|^scf\\.|generic");

    private final Map<String, Set<Parameter>> parameters = new TreeMap<>();
    private final Map<String, String> aliases = new HashMap<>();
    private Arithmetic arithmetic = Arithmetic.EXACT;
    private boolean hasF64;
    private int kept;
    private long characters;

    /** One operation or alias of a text. An operation's result is the last type that it names. */
    void statement(String text) {
        Matcher alias = ALIAS.matcher(text);
        if (alias.matches()) {
            String type = resolved(alias.group(2).strip());
            if (type.length() <= MAX_ALIAS && aliases.size() < MAX_PARAMETERS) {
                aliases.put(alias.group(1), type);
            }
            return;
        }
        attribute(text);
        Matcher operation = OPERATION.matcher(text);
        if (operation.lookingAt()) {
            operationName(operation.group(1));
            if (!ONLY_MOVES.matcher(operation.group(1)).find()) {
                type(resolved(
                        LOCATION_NAME.matcher(text.substring(operation.end(1))).replaceAll("")));
            }
        }
    }

    void attribute(String text) {
        if (!text.contains(".parameter.named")) {
            return;
        }
        for (Matcher found = PARAMETER.matcher(text); found.find(); ) {
            String scope = requireNonNullElse(found.group(1), "");
            // With options, such as an offset, the parameter need not be the whole of its entry.
            String type = found.group(3) == null ? resolved(requireNonNullElse(found.group(4), "")) : "";
            Parameter parameter = Parameter.declared(unescaped(found.group(2)), type);
            if (parameters
                    .computeIfAbsent(scope, unused -> new LinkedHashSet<>())
                    .add(parameter)) {
                characters += scope.length() + parameter.name().length() + type.length();
                if (++kept > MAX_PARAMETERS || characters > MAX_CHARACTERS) {
                    throw Failure.tooLarge("The model declares more than " + MAX_PARAMETERS + " parameters, or "
                            + (MAX_CHARACTERS >> 20) + " MiB of their names. Split it into modules.");
                }
            }
        }
    }

    void operationName(String name) {
        if (QUANTIZES.matcher(name).find()) {
            rounds(Arithmetic.QUANTIZED);
        }
    }

    /** Counts the last element type in a text as one that values are rounded to. */
    void type(String text) {
        String element = "";
        for (Matcher found = ELEMENT.matcher(text); found.find(); ) {
            element = found.group(1);
        }
        hasF64 |= element.equals("f64");
        rounds(
                switch (element) {
                    case "f32" -> Arithmetic.F32;
                    case "f16" -> Arithmetic.F16;
                    case "bf16" -> Arithmetic.BF16;
                    default -> element.contains("E") ? Arithmetic.QUANTIZED : Arithmetic.EXACT;
                });
    }

    SourceFacts facts() {
        Map<String, List<Parameter>> lists = new TreeMap<>();
        parameters.forEach((scope, declared) -> lists.put(scope, List.copyOf(declared)));
        return new SourceFacts(lists, arithmetic, hasF64);
    }

    private void rounds(Arithmetic other) {
        arithmetic = arithmetic.coarser(other);
    }

    private String resolved(String text) {
        return aliases.isEmpty()
                ? text
                : ALIAS_USE
                        .matcher(text)
                        .replaceAll(use -> Matcher.quoteReplacement(aliases.getOrDefault(use.group(), use.group())));
    }

    /** MLIR prints a byte that is not plain ASCII as a backslash and two hexadecimal digits. */
    private static String unescaped(String literal) {
        return literal.contains("\\")
                ? URLDecoder.decode(
                        literal.replace("%", "%25")
                                .replace("+", "%2B")
                                .replace("\\\\", "%5C")
                                .replaceAll("\\\\(\\p{XDigit}{2})", "%$1"),
                        UTF_8)
                : literal;
    }
}
