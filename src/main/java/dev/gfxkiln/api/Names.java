package dev.gfxkiln.api;

import dev.gfxkiln.failure.Failure;
import java.util.Map;
import java.util.regex.Pattern;

/** The rules for names, which end up in URLs, object keys and file names. */
public final class Names {
    public static final String LATEST = "latest";
    public static final String DEFAULT_VARIANT = "default";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._+-]{0,99}");
    private static final int MAX_LABELS = 32;
    private static final int MAX_LABEL_LENGTH = 1024;

    private Names() {}

    /** @param field what the value names: name, version, variant, tag, module or the like */
    public static String require(String field, String value) {
        if (!allows(value)) {
            throw Failure.badInput(
                    field + ": '" + value + "' is not allowed. Use up to 100 letters, digits, '.', '_', '+'"
                            + " and '-', starting with a letter or a digit.");
        }
        return value;
    }

    public static boolean allows(String value) {
        return NAME.matcher(value).matches();
    }

    public static void requireLabels(Map<String, String> labels) {
        if (labels.size() > MAX_LABELS) {
            throw Failure.badInput("labels: " + labels.size() + " are more than the limit of " + MAX_LABELS + ".");
        }
        labels.forEach((key, value) -> {
            require("label", key);
            if (value.length() > MAX_LABEL_LENGTH) {
                throw Failure.badInput(
                        "label " + key + " is longer than the limit of " + MAX_LABEL_LENGTH + " characters.");
            }
        });
    }
}
