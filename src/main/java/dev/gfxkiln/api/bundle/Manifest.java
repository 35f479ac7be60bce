package dev.gfxkiln.api.bundle;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.gfxkiln.blob.Blob;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a bundle is. It never changes, and its digest is what a lock file pins. Each blob's name is its path in a
 * fetched folder.
 *
 * @param chip in canonical spelling
 * @param processor the chip without features, or the card's chip
 * @param runtime the IREE runtime release that it needs
 */
public record Manifest(
        int formatVersion,
        String name,
        String version,
        String variant,
        String chip,
        String backend,
        String processor,
        List<String> features,
        String toolchain,
        String toolchainDigest,
        String runtime,
        List<Entry> modules,
        List<Blob> files) {

    public static final int FORMAT_VERSION = 1;

    /** Its name in a fetched folder and in the store. */
    public static final String FILE = "manifest.json";

    /** The name of the signed statements beside it. */
    public static final String ATTESTATIONS_FILE = "attestations.json";

    /**
     * One module.
     *
     * @param source the MLIR that was compiled, which is not part of the bundle
     * @param attachments the specs and libraries that the flags name, which are not part of it either
     * @param specMatches how many dispatches each of them configured
     * @param repairs those of the flags that a repair added, each with its reason
     */
    public record Entry(
            String name,
            Blob vmfb,
            Map<String, List<Blob>> weights,
            Blob source,
            List<String> flags,
            List<Blob> attachments,
            Map<String, Integer> specMatches,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> repairs) {}

    /** Every file of the bundle, once each. */
    public List<Blob> contents() {
        Set<Blob> blobs = new LinkedHashSet<>();
        for (Entry module : modules) {
            blobs.add(module.vmfb());
            module.weights().values().forEach(blobs::addAll);
        }
        blobs.addAll(files);
        return List.copyOf(blobs);
    }
}
