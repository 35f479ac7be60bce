package dev.gfxkiln.api;

import java.util.List;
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
        List<String> manifests) {}
