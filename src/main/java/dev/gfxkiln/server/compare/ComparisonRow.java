package dev.gfxkiln.server.compare;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.compare.ComparisonReport;
import dev.gfxkiln.api.compare.UpgradeRequest;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A comparison as it is stored.
 *
 * @param upgrade null when it compares bundles that exist
 */
record ComparisonRow(
        long id,
        String title,
        @Nullable UpgradeRequest upgrade,
        String token,
        ComparisonReport.State state,
        Instant created) {
    /** The request that made a bundle, with the upgrade's change and for that bundle's chip alone. */
    BuildRequest rebuild(BuildRequest original, String version, String chip, String oldToolchain) {
        UpgradeRequest change = requireNonNull(upgrade);
        Map<String, @Nullable Object> members = new HashMap<>(Map.of(
                "version",
                version,
                "chips",
                List.of(chip),
                "toolchains",
                List.of(requireNonNullElse(change.toolchain(), oldToolchain)),
                "accept",
                Level.INSPECTED,
                "noTag",
                true,
                "force",
                false,
                "labels",
                Map.of("upgrade", String.valueOf(id))));
        if (change.changesProfile()) {
            members.put("profile", change.profile());
            members.put("profileYaml", change.profileYaml());
            // The first of two namesakes is taken.
            members.put(
                    "attachments",
                    Stream.concat(change.attachments().stream(), original.attachments().stream())
                            .distinct()
                            .toList());
        }
        return original.with(members).without("tag", "requestId", "maxRegression");
    }
}
