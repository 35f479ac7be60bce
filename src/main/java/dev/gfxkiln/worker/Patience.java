package dev.gfxkiln.worker;

import dev.gfxkiln.failure.Failure;
import java.io.IOException;
import java.time.Duration;

/** Outlasts a server that is restarting. A refusal that will not pass by itself is thrown at once. */
final class Patience {
    private static final Duration LIMIT = Duration.ofMinutes(10);
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 2000;

    private Patience() {}

    @FunctionalInterface
    interface Call<T> {
        T run() throws IOException;
    }

    static <T> T call(Call<T> call) throws IOException {
        long deadline = System.nanoTime() + LIMIT.toNanos();
        for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return call.run();
            } catch (Failure e) {
                if (!passes(e) || System.nanoTime() > deadline) {
                    throw e;
                }
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new java.io.InterruptedIOException("Stopped while waiting for the server");
            }
        }
    }

    static boolean passes(Failure failure) {
        return failure.kind() == Failure.Kind.UNAVAILABLE || failure.kind() == Failure.Kind.RATE_LIMITED;
    }
}
