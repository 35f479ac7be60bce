package dev.gfxkiln.profile;

import dev.gfxkiln.failure.Failure;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A flag in the only two forms that gfxkiln passes on: {@code --name=value} and {@code --name}. The compiler also reads
 * {@code @file}, single dashes and values after a space, each of which would slip past a check of names.
 */
public record Argument(String name, @Nullable String value) {
    static final int MAX_LENGTH = 4096;
    private static final Pattern FORM = Pattern.compile("--([A-Za-z][A-Za-z0-9_-]*+)(?:=(.*))?", Pattern.DOTALL);

    public static Argument parse(String written) {
        if (written.length() > MAX_LENGTH) {
            throw Failure.badInput(
                    written.substring(0, 60) + "... is longer than the limit of " + MAX_LENGTH + " characters.");
        }
        String text = written.strip();
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            throw Failure.badInput("'" + text + "' is refused: write each flag as --name=value or --switch."
                    + (text.startsWith("@") ? " To take flags from a file, use --from." : ""));
        }
        return new Argument(form.group(1), form.group(2));
    }

    /** The value, with the compiler's ways to write a switch brought to true and false. */
    String switchValue() {
        if (value == null || value.equals("1") || value.equalsIgnoreCase("true")) {
            return "true";
        }
        return value.equals("0") || value.equalsIgnoreCase("false") ? "false" : value;
    }

    Argument named(String other) {
        return new Argument(other, value);
    }

    @Override
    public String toString() {
        return "--" + name + (value == null ? "" : "=" + value);
    }
}
