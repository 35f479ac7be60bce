package dev.gfxkiln.provenance;

import com.fasterxml.jackson.databind.JsonNode;
import dev.gfxkiln.api.bundle.BundleProof;
import dev.gfxkiln.api.bundle.Envelope;
import dev.gfxkiln.api.bundle.Manifest;
import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A manifest, and what a trusted key says has been proved of it.
 *
 * @param provenance the statement of where it came from, as it was signed
 */
public record Attested(Manifest manifest, String manifestSha256, BundleProof proof, String provenance) {
    /** Refuses unless every statement is signed, is about these very bytes, and both kinds of statement are there. */
    public static Attested check(byte[] manifestJson, List<Envelope> attestations, TrustedKeys keys)
            throws IOException {
        String sha256 = Sha256.of(manifestJson);
        Map<String, JsonNode> predicates = new HashMap<>();
        String provenance = null;
        for (Envelope envelope : attestations) {
            String text = keys.open(envelope);
            JsonNode statement = Json.MAPPER.readTree(text);
            JsonNode subject = statement.path("subject").path(0);
            if (!statement.path("_type").asText().equals(Statements.TYPE)
                    || !subject.path("name").asText().equals(Manifest.FILE)
                    || !subject.path("digest").path("sha256").asText().equals(sha256)) {
                throw refusal(
                        "manifest.json is not the one that was signed: it was changed, or the statements are another"
                                + " bundle's.");
            }
            predicates.put(statement.path("predicateType").asText(), statement.path("predicate"));
            provenance = statement.path("predicateType").asText().equals(Statements.PROVENANCE) ? text : provenance;
        }
        JsonNode validation = predicates.get(Statements.VALIDATION);
        if (validation == null || provenance == null) {
            throw refusal("The bundle lacks its signed " + (validation == null ? "validation" : "provenance")
                    + " statement.");
        }
        JsonNode manifest = Json.MAPPER.readTree(manifestJson);
        if (manifest.path("formatVersion").asInt() > Manifest.FORMAT_VERSION) {
            throw Failure.badInput("manifest.json has format " + manifest.path("formatVersion")
                    + ", which is newer than" + " this gfxkiln reads. Upgrade gfxkiln.");
        }
        return new Attested(
                Json.MAPPER.treeToValue(manifest, Manifest.class),
                sha256,
                Json.MAPPER.treeToValue(validation, BundleProof.class),
                provenance);
    }

    /** The files of the bundle and of its checks, each named by its path in a fetched folder. */
    public List<Blob> files() {
        Set<Blob> files = new LinkedHashSet<>(manifest.contents());
        proof.modules().stream()
                .flatMap(module -> module.checks().stream())
                .flatMap(planned -> Stream.concat(planned.check().inputs().stream(), planned.check().expect().stream()))
                .map(TensorValue::file)
                .filter(Objects::nonNull)
                .forEach(file -> files.add(file.named(
                        "checks/" + file.sha256() + (file.extension().isEmpty() ? "" : "." + file.extension()))));
        return List.copyOf(files);
    }

    private static Failure refusal(String cause) {
        return Failure.failed(cause + " Do not use it. Fetch it again, and tell the service's operator if this stays.");
    }
}
