package dev.gfxkiln.api.build;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.Level;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One model on several chips. Every blob must have been uploaded.
 *
 * @param profile the name of a profile that the server has
 * @param profileYaml the text of a profile that the request brings, in place of {@code profile}
 * @param flags applied to every module, after the module's own
 * @param attachments the specs and libraries that flags and {@code profileYaml} name, found by their last path element
 * @param files side files that travel with the bundle
 * @param maxRegression fail a target whose median time grew by more than this share, such as 0.1
 * @param force run again what failed before, although the failure is known to repeat
 * @param requestId makes a repeated submission by the same token return the first one's build
 * @param export the id of the export that its modules came from, so that other sizes or another precision can be offered
 * @param noRepair try neither remedies nor other requests after a failure
 */
public record BuildRequest(
        String name,
        @Nullable String version,
        @Nullable String variant,
        List<String> chips,
        List<String> toolchains,
        @Nullable String profile,
        @Nullable String profileYaml,
        List<String> flags,
        List<Blob> attachments,
        List<Blob> files,
        List<ModuleRequest> modules,
        @Nullable Level accept,
        @Nullable String tag,
        boolean noTag,
        Map<String, String> labels,
        int priority,
        @Nullable Double maxRegression,
        boolean force,
        @Nullable String requestId,
        @Nullable Origin origin,
        @Nullable Long export,
        boolean noRepair) {
    /** A copy with some members changed. */
    public BuildRequest with(Map<String, ?> changes) {
        ObjectNode tree = Json.MAPPER.valueToTree(this);
        tree.setAll(Json.MAPPER.<ObjectNode>valueToTree(changes));
        return Json.MAPPER.convertValue(tree, BuildRequest.class);
    }

    /** A copy with these members left out. */
    public BuildRequest without(String... members) {
        return Json.MAPPER.convertValue(
                Json.MAPPER.<ObjectNode>valueToTree(this).remove(List.of(members)), BuildRequest.class);
    }
}
