package dev.gfxkiln.distribution;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import com.google.common.collect.Multimaps;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.distribution.BundleIndex;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The OCI tags of an export. Two things never share one. */
public final class ImageTags {
    static final String SEPARATOR = "--";

    private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9]++(?:[._-][A-Za-z0-9]++)*+");
    private static final int MAX_LENGTH = 128;
    private static final int HASH_DIGITS = 12;

    private ImageTags() {}

    /** That of all that is exported of a model. */
    public static String ofModel(String name) {
        return join(List.of(name));
    }

    /**
     * Those of single bundles, each with the manifest's digest of the bundle that it stands for: one for each version or
     * tag, chip and variant with the runtime in it, and one without for the newest runtime.
     */
    public static Map<String, String> ofBundles(BundleIndex index) {
        Map<String, String> tags = new TreeMap<>();
        Multimap<String, String> names =
                Multimaps.invertFrom(Multimaps.forMap(index.tags()), ArrayListMultimap.create());
        index.versions().forEach(version -> names.put(version, version));
        for (BundleIndex.Entry bundle : index.bundles()) {
            for (String name : bundle.state().servable() ? names.get(bundle.version()) : List.<String>of()) {
                List<String> parts = new ArrayList<>(List.of(
                        index.name(),
                        name,
                        bundle.chip()
                                .replaceAll("\\+(?=:|$)", "_on")
                                .replaceAll("-(?=:|$)", "_off")
                                .replace(':', '_')));
                if (!bundle.variant().equals(Names.DEFAULT_VARIANT)) {
                    parts.add(bundle.variant());
                }
                tags.putIfAbsent(join(parts), bundle.manifestSha256());
                parts.add("iree" + bundle.toolchain());
                tags.put(join(parts), bundle.manifestSha256());
            }
        }
        return tags;
    }

    /** What a tag cannot spell is left out, and a digest of the whole tells it from others. */
    private static String join(List<String> parts) {
        String whole = String.join(SEPARATOR, parts);
        if (whole.length() <= MAX_LENGTH && parts.stream().allMatch(PLAIN.asMatchPredicate())) {
            return whole;
        }
        String spelt = parts.stream()
                .map(part -> part.replaceAll("[^A-Za-z0-9]+", "_").replaceFirst("_$", ""))
                .collect(joining(SEPARATOR));
        return spelt.substring(0, Math.min(spelt.length(), MAX_LENGTH - HASH_DIGITS - 1))
                        .replaceFirst("[_-]+$", "") + "."
                + Sha256.of(Json.bytes(parts)).substring(0, HASH_DIGITS);
    }
}
