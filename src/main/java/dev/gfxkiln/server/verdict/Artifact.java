package dev.gfxkiln.server.verdict;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A vmfb with its weights, whatever they are called. What a check finds belongs to this. */
public record Artifact(String vmfbSha256, String weightsSha256) {
    public static Artifact of(Blob vmfb, Map<String, List<Blob>> weights) {
        Map<String, List<String>> digests = new TreeMap<>();
        weights.forEach((scope, shards) -> digests.put(
                scope, shards.stream().map(Blob::sha256).sorted().distinct().toList()));
        return new Artifact(vmfb.sha256(), Sha256.of(Json.write(digests)));
    }
}
