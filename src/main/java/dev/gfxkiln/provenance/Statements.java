package dev.gfxkiln.provenance;

import dev.gfxkiln.api.build.Origin;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.document.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes the in-toto statements about a bundle. Their first subject is its manifest, which names all the rest. */
public final class Statements {
    static final String TYPE = "https://in-toto.io/Statement/v1";
    static final String PROVENANCE = "https://slsa.dev/provenance/v1";
    static final String VALIDATION = "urn:gfxkiln:validation:v1";

    private Statements() {}

    /** SLSA v1 provenance: what went in, and who compiled it. */
    public static String provenance(
            Manifest manifest,
            String manifestSha256,
            @Nullable Origin origin,
            String buildId,
            List<String> workers,
            boolean sandboxed,
            Instant finished) {
        Set<Map<String, Object>> inputs = new LinkedHashSet<>();
        inputs.add(resource("iree-" + manifest.toolchain(), manifest.toolchainDigest()));
        if (origin != null) {
            inputs.add(Map.of("uri", origin.uri(), "digest", Map.of("gitCommit", origin.commit())));
        }
        Map<String, Object> flags = new LinkedHashMap<>();
        Map<String, Object> internal = new HashMap<>(Map.of("workers", workers, "sandboxed", sandboxed));
        Map<String, Object> repairs = new HashMap<>();
        for (Manifest.Entry module : manifest.modules()) {
            flags.put(module.name(), module.flags());
            if (!module.repairs().isEmpty()) {
                repairs.put(module.name(), module.repairs());
                internal.put("repairs", repairs);
            }
            inputs.add(resource(module.source().name(), module.source().sha256()));
            module.attachments().forEach(blob -> inputs.add(resource(blob.name(), blob.sha256())));
        }
        Map<String, Object> definition = Map.of(
                "buildType",
                "urn:gfxkiln:build:v1",
                "externalParameters",
                Map.of(
                        "name", manifest.name(),
                        "version", manifest.version(),
                        "variant", manifest.variant(),
                        "chip", manifest.chip(),
                        "toolchain", manifest.toolchain(),
                        "flags", flags),
                "internalParameters",
                internal,
                "resolvedDependencies",
                inputs);
        Map<String, Object> run = Map.of(
                "builder", Map.of("id", "urn:gfxkiln:builder:" + (sandboxed ? "sandboxed" : "unsandboxed")),
                "metadata", Map.of("invocationId", buildId, "finishedOn", finished));
        return statement(
                manifest, manifestSha256, PROVENANCE, Map.of("buildDefinition", definition, "runDetails", run));
    }

    /** What has been proved of the bundle, and on which devices. */
    public static String validation(Manifest manifest, String manifestSha256, BundleProof proof) {
        return statement(manifest, manifestSha256, VALIDATION, proof);
    }

    private static String statement(Manifest manifest, String manifestSha256, String predicateType, Object predicate) {
        List<Map<String, Object>> subjects = new ArrayList<>();
        subjects.add(resource(Manifest.FILE, manifestSha256));
        manifest.contents().forEach(blob -> subjects.add(resource(blob.name(), blob.sha256())));
        return Json.write(
                Map.of("_type", TYPE, "subject", subjects, "predicateType", predicateType, "predicate", predicate));
    }

    private static Map<String, Object> resource(String name, String sha256) {
        return Map.of("name", name, "digest", Map.of("sha256", sha256));
    }
}
