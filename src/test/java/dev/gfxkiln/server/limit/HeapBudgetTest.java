package dev.gfxkiln.server.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class HeapBudgetTest {
    private static final int MIB = 1 << 20;

    /** Its pool is 2 MiB, and one request may have 5. */
    private final HeapBudget budget = new HeapBudget(40 * MIB, 1, Duration.ZERO);

    @Test
    void largeSharesTakeTurnsAndSmallerOnesGoOn() {
        HeapBudget.Share first = reserved(2 * MIB);

        assertThatThrownBy(() -> reserved(2 * MIB)).hasMessageContaining("busy");
        assertThat(reserved(MIB).small()).isFalse();
        assertThat(reserved(HeapBudget.FREE_BYTES).small()).isTrue();

        first.close();
        first.close();
        reserved(2 * MIB);
        assertThatThrownBy(() -> reserved(2 * MIB)).hasMessageContaining("busy");
    }

    @Test
    void anEmptyPoolSendsMiddlingSharesToTheTurn() {
        HeapBudget.Share pooled = reserved(MIB);
        reserved(MIB);
        reserved(MIB);

        assertThatThrownBy(() -> reserved(MIB)).hasMessageContaining("busy");
        pooled.close();
        assertThat(reserved(MIB).refusal()).isEmpty();
    }

    @Test
    void rowsCountUntilTheirTransactionEndsUnlessTheyAreKept() {
        try (HeapBudget.Share share = budget.open(false)) {
            share.addRows(4 * MIB);
            share.nextTransaction();
            share.addRows(4 * MIB);
            assertThat(share.refusal()).isEmpty();
        }
        try (HeapBudget.Share share = budget.open(true)) {
            share.addRows(4 * MIB);
            share.nextTransaction();
            assertThatThrownBy(() -> share.addRows(4 * MIB)).hasMessageContaining("more than the 5 MiB");
            assertThat(share.refusal()).isPresent();
        }
    }

    @Test
    void aClosedShareTakesNothing() {
        HeapBudget.Share closed = reserved(0);
        closed.close();

        closed.addRows(100 * MIB);

        assertThat(reserved(2 * MIB).refusal()).isEmpty();
    }

    private HeapBudget.Share reserved(long bytes) {
        HeapBudget.Share share = budget.open(false);
        share.reserve(bytes);
        return share;
    }
}
