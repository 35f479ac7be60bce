package dev.gfxkiln.server.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.gfxkiln.api.Resolution;
import dev.gfxkiln.api.ResolveRequest;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.server.database.Sql;
import jakarta.inject.Singleton;

/**
 * Resolves a request that was seen lately from memory. No answer is ever stale: each use first asks the database whether
 * any of the rows behind it has been written since.
 */
@Singleton
class RecentAnswers {
    private static final long MAX_BYTES = 12 << 20;

    /** PostgreSQL gives a row a new xmin whenever it is written, by whichever server. */
    private static final String BASIS =
            "SELECT coalesce(string_agg(id::text || ':' || xmin::text, ' '), '') " + Resolver.BUNDLES_OF_THE_VERSION;

    private final Sql sql;
    private final Resolver resolver;
    private final Cache<String, Answer> answers = CacheBuilder.newBuilder()
            .maximumWeight(MAX_BYTES)
            .<String, Answer>weigher((request, answer) -> answer.json().length)
            .build();

    /** A {@link Resolution}, ready to send. */
    @SuppressWarnings("ArrayRecordComponent") // Answers are neither compared nor changed.
    record Answer(byte[] json, String sha256, String basis) {}

    RecentAnswers(Sql sql, Resolver resolver) {
        this.sql = sql;
        this.resolver = resolver;
    }

    Answer resolve(ResolveRequest request) {
        // Read first, so that a write which falls between the two reads costs a miss, and never leaves a stale answer.
        String basis = sql.strings(BASIS, Resolver.nameAndVersion(request)).get(0);
        String key = Sha256.of(Json.write(request));
        Answer answer = answers.getIfPresent(key);
        if (answer == null || !answer.basis().equals(basis)) {
            byte[] json = Json.write(resolver.resolve(request)).getBytes(UTF_8);
            answer = new Answer(json, Sha256.of(json), basis);
            answers.put(key, answer);
        }
        return answer;
    }
}
