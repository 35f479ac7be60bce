package dev.gfxkiln.profile;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.document.Texts;
import dev.gfxkiln.failure.Failure;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Flags as people have them: a pasted command, a Python or JSON list, or a shark-ai flagfile.
 *
 * @param flags for every module
 * @param sections a flagfile's other sections, by their word
 * @param notes what was in the text and is not passed on
 */
public record FlagFile(List<String> flags, Map<String, List<String>> sections, List<String> notes) {
    public static final int MAX_BYTES = 1 << 17;

    private static final int SHOWN = 80;
    private static final String ALL = "all";
    private static final Set<String> SHARK_SECTIONS = Set.of(ALL, "clip", "unet", "vae", "scheduler");
    private static final Pattern COMPILER =
            Pattern.compile("(?:.*[/\\\\>$])?iree-compile(?:\\.exe)?", Pattern.CASE_INSENSITIVE);
    private static final Pattern MODEL = Pattern.compile("-|.*\\.(?:mlir|mlirbc|onnx|vmfb)", Pattern.CASE_INSENSITIVE);
    private static final Pattern SECTION = Pattern.compile("\\[?([A-Za-z][\\w-]{0,99})]?:?");
    private static final Pattern FLAG = Pattern.compile("--?[A-Za-z].*", Pattern.DOTALL);
    private static final Pattern COMPILER_FLAG =
            Pattern.compile("--?(?:iree|mlir)-.*", Pattern.DOTALL | Pattern.CASE_INSENSITIVE);

    /** Of a shell, of cmd.exe or of a Python f-string. */
    private static final Pattern VARIABLE = Pattern.compile("[$`{]|%\\w++%");

    public static FlagFile read(String text, String name, FlagRules rules) {
        return ErrorContext.naming(name, () -> {
            Reader reader = new Reader(rules, name);
            reader.read(PastedText.lines(text));
            List<String> common = reader.sections.remove(ALL);
            reader.sections.values().removeIf(List::isEmpty);
            if (!reader.sawFlag) {
                throw Failure.badInput(
                        "no flag was found. Give an iree-compile command, a Python list of flags, or one flag a line.");
            }
            return new FlagFile(requireNonNull(common), reader.sections, reader.notes);
        });
    }

    /** As in shark-ai, a section is for each module whose name holds its word: vae is for vae_decode. */
    public static boolean isFor(String section, String module) {
        return module.toLowerCase(Locale.ROOT).contains(section);
    }

    private static final class Reader {
        private final FlagRules rules;
        private final String name;
        private final Map<String, List<String>> sections = new LinkedHashMap<>();
        private final List<String> notes = new ArrayList<>();
        private List<String> current = new ArrayList<>();
        private boolean sawFlag;
        private boolean sawCommand;

        Reader(FlagRules rules, String name) {
            this.rules = rules;
            this.name = name;
            sections.put(ALL, current);
        }

        void read(List<List<String>> lines) {
            // A single word above the flags is a title, unless it is one of shark-ai's own.
            List<String> words =
                    lines.stream().flatMap(line -> section(line).stream()).toList();
            boolean sectioned = words.size() > 1 || words.stream().anyMatch(SHARK_SECTIONS::contains);
            for (List<String> line : lines) {
                Optional<String> section = section(line).filter(word -> sectioned);
                if (section.isPresent()) {
                    current = sections.computeIfAbsent(section.get(), word -> new ArrayList<>());
                } else {
                    readLine(line);
                }
            }
        }

        private static Optional<String> section(List<String> line) {
            Matcher word = SECTION.matcher(line.get(0));
            return line.size() == 1
                            && word.matches()
                            && !COMPILER.matcher(line.get(0)).matches()
                    ? Optional.of(word.group(1).toLowerCase(Locale.ROOT))
                    : Optional.empty();
        }

        private void readLine(List<String> line) {
            // A flagfile has one flag a line and no quotes, although its path may have spaces.
            if (line.size() > 1
                    && line.get(0).contains("=")
                    && namesSpec(line.get(0).replaceFirst("=.*", ""))
                    && !MODEL.matcher(line.get(0)).matches()
                    && line.stream().skip(1).noneMatch(FLAG.asMatchPredicate())) {
                readFlag(String.join(" ", line), new ArrayDeque<>());
                return;
            }
            int start = start(line);
            if (start > 0 && !COMPILER.matcher(line.get(start - 1)).matches()) {
                skip("'" + Texts.start(String.join(" ", line.subList(0, start)), SHOWN) + "'", "it is not a flag");
            }
            Deque<String> words = new ArrayDeque<>(line.subList(start, line.size()));
            while (!words.isEmpty()) {
                String word = words.remove();
                if (word.matches("\\d?[<>|;&].*")) {
                    if (words.stream().anyMatch(later -> COMPILER.matcher(later).matches())) {
                        throw severalCommands();
                    }
                    String rest = (word + " " + String.join(" ", words)).strip();
                    skip("'" + Texts.start(rest, SHOWN) + "'", "it is for the shell");
                    return;
                }
                if (word.startsWith("@")) {
                    throw Failure.badInput(word + " names another file of flags. Paste its flags in its place.");
                }
                if (word.matches("--?o(=.*)?")) {
                    skip(
                            (word.contains("=") || words.isEmpty()) ? word : word + " " + words.remove(),
                            "gfxkiln names the output");
                } else if (FLAG.matcher(word).matches()) {
                    readFlag(word, words);
                } else {
                    skip(
                            Texts.start(word, SHOWN),
                            MODEL.matcher(word).matches() ? "gfxkiln names the input" : "it is not a flag");
                }
            }
        }

        /** Where the flags of a line begin, after a prompt, a log's prefix or the compiler's own name. */
        private int start(List<String> line) {
            int firstFlag = (int) line.stream()
                    .takeWhile(word -> !COMPILER_FLAG.matcher(word).matches())
                    .count();
            for (int i = firstFlag - 1; i >= 0; i--) {
                if (COMPILER.matcher(line.get(i)).matches()
                        && line.stream().skip(i).anyMatch(word -> word.matches("-[A-Za-z-].*|@.*"))) {
                    if (sawCommand) {
                        throw severalCommands();
                    }
                    sawCommand = true;
                    return i + 1;
                }
            }
            return FLAG.matcher(line.get(0)).matches() || line.get(0).startsWith("@") ? 0 : firstFlag;
        }

        private void readFlag(String word, Deque<String> rest) {
            sawFlag = true;
            String flag = word.startsWith("--") ? word : "-" + word;
            String next = rest.peek();
            if (!flag.contains("=")
                    && next != null
                    && !FLAG.matcher(next).matches()
                    && !next.matches("\\d?[<>|;&@].*")
                    && (namesSpec(flag) || !MODEL.matcher(next).matches())) {
                flag += "=" + rest.remove();
            }
            Argument argument = Argument.parse(flag);
            boolean variable =
                    !flag.contains(Pipeline.FLAG) && VARIABLE.matcher(flag).find();
            if (rules.listed(rules.suppliedByToolchain(), argument.name())) {
                skip(flag, "the toolchain brings its own");
            } else if (rules.debugging().stream().anyMatch(argument.name()::startsWith)) {
                skip(flag, "it only dumps or prints for debugging");
            } else if (variable && TargetClaims.isClaim(argument)) {
                skip(flag, "--chip says what to build for");
            } else if (variable && !namesSpec("--" + argument.name())) {
                throw Failure.badInput(flag + " takes its value from a variable. Write the value in its place.");
            } else {
                current.add(flag);
            }
            if (current.size() > AllowList.MAX_FLAGS) {
                throw Failure.badInput("it holds more than the limit of " + AllowList.MAX_FLAGS + " flags.");
            }
        }

        private static boolean namesSpec(String flag) {
            return flag.equals("--" + SpecFlag.TUNING_SPEC) || flag.equals("--" + SpecFlag.TRANSFORM_LIBRARY);
        }

        private void skip(String what, String reason) {
            if (notes.size() >= AllowList.MAX_FLAGS) {
                throw Failure.badInput("it holds too much that is not a flag. Keep just the command or the list.");
            }
            notes.add(name + ": " + what + " is left out: " + reason + ".");
        }

        private static Failure severalCommands() {
            return Failure.badInput("it holds more than one iree-compile command. Keep one.");
        }
    }
}
