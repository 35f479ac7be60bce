package dev.gfxkiln.selection;

import dev.gfxkiln.api.bundle.Bundle;
import dev.gfxkiln.chip.Chip;
import org.jspecify.annotations.Nullable;

/**
 * One bundle of the version that a request names, without its attestations.
 *
 * @param provedOn the operating systems on which it passed validation
 */
public record Candidate(Bundle bundle, Chip chip, @Nullable String provedOn) {}
