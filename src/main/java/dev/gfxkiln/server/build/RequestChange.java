package dev.gfxkiln.server.build;

import dev.gfxkiln.api.export.ExportOptions;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One way to ask otherwise for a bundle that failed.
 *
 * @param members those of the request that change
 * @param export what to export the model with again, in place of the request's modules; null to keep them
 * @param versionSuffix set where the sources change, which makes another version
 */
record RequestChange(
        String description,
        String consequence,
        Map<String, Object> members,
        @Nullable ExportOptions export,
        @Nullable String versionSuffix) {
    RequestChange(String description, String consequence, Map<String, Object> members) {
        this(description, consequence, members, null, null);
    }
}
