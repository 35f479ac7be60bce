package dev.gfxkiln.api;

import dev.gfxkiln.document.Word;
import org.jspecify.annotations.Nullable;

/**
 * A check as a device runs it, with the origin of its {@code expect}.
 *
 * @param note why there is no reference, when there is none
 */
public record PlannedCheck(
        Check check, Reference reference, @Nullable String note) {
    public enum Reference implements Word {
        /** The user's own. It always counts. */
        GIVEN,
        /** The same model on the CPU, with the user's inputs. */
        GENERATED,
        /** The same model on the CPU, with seeded inputs. It can verify, but a miss only warns. */
        GUESSED,
        /** Nothing to compare with, so the check cannot verify. */
        NONE
    }

    /** The check as the user wrote it; {@code note} says why it has no reference in case it has no expect. */
    public static PlannedCheck asWritten(Check check, String note) {
        return check.expect().isEmpty()
                ? new PlannedCheck(check, Reference.NONE, note)
                : new PlannedCheck(check, Reference.GIVEN, null);
    }
}
