package dev.gfxkiln.server.bundle;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.selection.Candidate;
import org.jdbi.v3.core.mapper.Nested;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Candidate} as the database has it.
 *
 *
 * @param statements null unless they were asked for
 * @param stamp changes whenever its row is written
 */
record StoredCandidate(
        @Nested Bundle bundle,
        Chip chip,
        @Nullable String provedOn,
        @Nested Signer.@Nullable Statements statements,
        String stamp) {
    Candidate candidate() {
        return new Candidate(bundle, chip, provedOn);
    }
}
