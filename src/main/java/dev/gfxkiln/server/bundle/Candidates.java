package dev.gfxkiln.server.bundle;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.ResolveRequest;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;
import java.util.List;

/** Reads the bundles of a request's version, each time in one statement and so as of one moment. */
@Singleton
class Candidates {
    /** A name is a tag or a version and never both, so one statement settles it. */
    private static final String OF_THE_VERSION = """
        WHERE name = ? AND version = coalesce((SELECT version FROM tag WHERE name = ? AND tag = ?), ?) AND NOT replaced
        ORDER BY variant, chip, toolchain\
        """;

    /** PostgreSQL gives a row a new xmin whenever it is written, by whichever server. */
    private static final String STAMPS = "SELECT id || ':' || xmin FROM bundle " + OF_THE_VERSION;

    private static final String READ = """
        SELECT id, name, version, variant, chip, toolchain, state, level, manifest_sha256, reason, build_id, created,
            '[]' AS attestations, proved_on, wanted.*, id || ':' || bundle.xmin AS stamp
        FROM bundle LEFT JOIN LATERAL (
            SELECT provenance, proof, covers, signatures FROM (SELECT) AS always LEFT JOIN bundle_signature ON bundle_id = id
            WHERE id = ? OR chip IN (?, ?) AND variant = ? AND octet_length(provenance) + octet_length(proof) < 32768
            OFFSET 0) AS wanted ON true
        """ + OF_THE_VERSION;

    private final Sql sql;

    Candidates(Sql sql) {
        this.sql = sql;
    }

    /**
     * Statements may be megabytes, so few bundles come with theirs: the one with the id {@code chosen}, and those built
     * for {@code likely}, or for it without its features, whose statements are small.
     */
    List<StoredCandidate> read(ResolveRequest request, String likely, long chosen) {
        String asked = version(request);
        return sql.list(
                StoredCandidate.class,
                READ,
                chosen,
                likely,
                likely.split(":", 2)[0],
                requireNonNullElse(request.variant(), Names.DEFAULT_VARIANT),
                request.name(),
                request.name(),
                asked,
                asked);
    }

    /** The candidates' stamps alone. They differ once any of the bundles has been written, added or removed. */
    List<String> stamps(ResolveRequest request) {
        String asked = version(request);
        return sql.strings(STAMPS, request.name(), request.name(), asked, asked);
    }

    static String version(ResolveRequest request) {
        return requireNonNullElse(request.version(), Names.LATEST);
    }
}
