package dev.gfxkiln.server.auth;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gfxkiln.failure.Failure;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RateLimitTest {
    @Test
    void aTokenGetsABurstAndThenItsRate() {
        RateLimit limit = new RateLimit(10);
        IntStream.range(0, 50).forEach(request -> limit.admit("a", 0));
        assertThatThrownBy(() -> limit.admit("a", 0)).hasMessageContaining("10 requests a second");
        limit.admit("b", 0);

        long later = TimeUnit.MILLISECONDS.toNanos(100);
        limit.admit("a", later);
        assertThatThrownBy(() -> limit.admit("a", later)).isInstanceOf(Failure.class);
    }
}
