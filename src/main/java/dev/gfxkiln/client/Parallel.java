package dev.gfxkiln.client;

import java.io.IOException;
import java.util.Collection;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs a few transfers at a time. The first failure stops the rest and is thrown as it is. */
public final class Parallel {
    private static final int WIDTH = 4;

    @FunctionalInterface
    public interface Step<T> {
        void take(T item) throws IOException, InterruptedException;
    }

    private Parallel() {}

    public static <T> void each(Collection<T> items, Step<T> step) throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(WIDTH);
        try {
            CompletionService<T> finished = new ExecutorCompletionService<>(threads);
            for (T item : items) {
                Future<T> unused = finished.submit(() -> {
                    step.take(item);
                    return item;
                });
            }
            for (int i = 0; i < items.size(); i++) {
                finished.take().get();
            }
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } finally {
            threads.shutdownNow();
            threads.awaitTermination(5, TimeUnit.SECONDS);
        }
    }
}
