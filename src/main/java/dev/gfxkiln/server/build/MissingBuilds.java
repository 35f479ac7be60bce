package dev.gfxkiln.server.build;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.bundle.Resolver;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds a version for one more machine, from the request that made it. */
@Singleton
public class MissingBuilds {
    private final Sql sql;
    private final Resolver resolver;
    private final Submissions submissions;

    MissingBuilds(Sql sql, Resolver resolver, Submissions submissions) {
        this.sql = sql;
        this.resolver = resolver;
        this.submissions = submissions;
    }

    public String submit(ResolveRequest wanted, String submitter) {
        Chip device = Resolver.devices(wanted).get(0);
        String version = resolver.version(wanted);
        String variant = requireNonNullElse(wanted.variant(), Names.DEFAULT_VARIANT);
        BuildRequest original = sql.first(BuildRequest.class, """
                        SELECT request FROM build JOIN bundle ON bundle.build_id = build.id
                        WHERE bundle.name = ? AND bundle.version = ? AND bundle.variant = ? AND NOT replaced AND NOT from_export
                        ORDER BY bundle.level IS NULL, number DESC LIMIT 1\
                        """, wanted.name(), version, variant)
                .orElseThrow(() -> Failure.noFit(wanted.name() + ":" + version + " has no variant '" + variant
                        + "' whose sources this service has."));
        // The plain processor, so that the bundle serves every card that has it.
        Chip chip = new Chip(device.backend(), device.processor(), List.of(), null);
        Map<String, Object> changes = Map.of(
                "version",
                version,
                "chips",
                List.of(chip.id()),
                "toolchains",
                Stream.ofNullable(wanted.runtime()).toList(),
                "accept",
                requireNonNullElse(wanted.accept(), Level.LOADED),
                "noTag",
                true,
                "force",
                false,
                "priority",
                0,
                "labels",
                Map.of("requested-by", "fetch"));
        return submissions.submit(original.with(changes).without("tag", "requestId"), submitter);
    }
}
