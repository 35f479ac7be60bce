package dev.gfxkiln.client.spec;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.failure.Failure;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file on the Hugging Face hub, written {@code hf://owner/repo[@revision]/path}. */
record HubFile(String repository, String revision, String path) {
    private static final String SCHEME = "hf://";
    private static final Pattern FORM = Pattern.compile("(\\w[\\w.-]*/\\w[\\w.-]*)(?:@(\\w[\\w.-]*))?/(.+)");

    static boolean names(String reference) {
        return reference.regionMatches(true, 0, SCHEME, 0, SCHEME.length());
    }

    static HubFile parse(String reference) {
        Matcher parts = FORM.matcher(reference.substring(SCHEME.length()));
        if (!parts.matches()
                || Arrays.stream(parts.group(3).split("/", -1)).anyMatch(part -> part.matches("\\.{0,2}"))) {
            throw Failure.badInput(
                    "'" + reference + "' names no file. Write hf://owner/repo/path, or hf://owner/repo@revision/path.");
        }
        return new HubFile(parts.group(1), requireNonNullElse(parts.group(2), "main"), parts.group(3));
    }

    String fileName() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    String urlPath() {
        return "/" + repository + "/resolve/" + revision + "/"
                + Arrays.stream(path.split("/")).map(ApiClient::encode).collect(joining("/"));
    }

    @Override
    public String toString() {
        return SCHEME + repository + (revision.equals("main") ? "" : "@" + revision) + "/" + path;
    }
}
