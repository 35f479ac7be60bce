package dev.gfxkiln.api.bundle;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.failure.Failure;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the best bundle for a machine, which is given by {@code chip} or by {@code report}.
 *
 * @param version a version or a tag; latest when null
 * @param report the raw output of rocminfo or of another tool that {@code detect} reads
 * @param runtime the client's IREE runtime; when null, the newest toolchain that has a bundle
 * @param operatingSystem linux, windows or macos
 * @param manifests when not empty, only bundles with one of these manifest digests are candidates
 */
public record ResolveRequest(
        String name,
        @Nullable String version,
        @Nullable String variant,
        @Nullable String chip,
        @Nullable String report,
        @Nullable String runtime,
        @Nullable Level accept,
        @Nullable String operatingSystem,
        List<String> manifests) {
    private static final int MAX_TEXT = 1000;
    private static final int MAX_MANIFESTS = 4096;

    /** Each member is held against every bundle of the version. The report has limits of its own. */
    public ResolveRequest {
        if (Stream.of(name, version, variant, chip, runtime, operatingSystem)
                .anyMatch(text -> text != null && text.length() > MAX_TEXT)) {
            throw Failure.badInput("A name, version, variant, chip, runtime or operatingSystem has at most " + MAX_TEXT
                    + " characters. A tool's output belongs in report.");
        }
        if (manifests.size() > MAX_MANIFESTS) {
            throw Failure.badInput(
                    "manifests: " + manifests.size() + " are more than the limit of " + MAX_MANIFESTS + ".");
        }
    }

    public ResolveRequest forRuntime(@Nullable String other) {
        return new ResolveRequest(name, version, variant, chip, report, other, accept, operatingSystem, manifests);
    }
}
