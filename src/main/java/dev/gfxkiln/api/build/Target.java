package dev.gfxkiln.api.build;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.check.ReferenceSource;
import dev.gfxkiln.diagnosis.Diagnosis;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One module on one chip with one toolchain.
 *
 * @param chip as it was asked for, in lower case
 * @param flags all that {@code iree-compile} got but its input and output
 * @param origins where each of the flags came from, in the same order
 * @param reference the weakest that its latest deciding validation compared with
 * @param cached no compile ran for this build: it shares an earlier request's
 * @param repair null unless it needed one
 * @param offers what would build its bundle, if it failed or was rejected
 * @param waitingFor why it is not moving, and what would release it
 * @param cacheMiss what differs from the nearest earlier compile, when this one had to run
 * @param since when it entered its state
 */
public record Target(
        long id,
        String module,
        String chip,
        String toolchain,
        List<String> flags,
        List<String> origins,
        TargetState state,
        @Nullable Level level,
        @Nullable ReferenceSource reference,
        boolean cached,
        @Nullable String sha256,
        @Nullable Long size,
        @Nullable Diagnosis diagnosis,
        @Nullable Repair repair,
        List<Offer> offers,
        @Nullable String waitingFor,
        @Nullable String cacheMiss,
        List<String> notes,
        List<String> warnings,
        List<Evidence> evidence,
        List<SpeedChange> speed,
        @Nullable Long compileMillis,
        long bundleId,
        Instant since) {
    /** The cause of a target whose weights turned out not to fit its imported model, which is bad input. */
    public static final String WRONG_WEIGHTS = "wrong-weights";
}
