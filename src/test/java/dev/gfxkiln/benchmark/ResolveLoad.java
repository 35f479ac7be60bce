package dev.gfxkiln.benchmark;

import com.google.common.base.Strings;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Clients that resolve bundles of {@link History} at random, in turns with calls of the liveness route. */
final class ResolveLoad {
    private static final int CLIENTS = 4;
    private static final int SECONDS_A_TURN = 3;

    private final Rig rig;

    /** The rates are requests a second. */
    record Result(double p99, double rate, double livenessRate) {}

    ResolveLoad(Rig rig) {
        this.rig = rig;
    }

    /** Asks for the 80 published bundles of each of {@code asked} models, spread evenly over those that are stored. */
    Result run(int asked, int stored, int turns) throws Exception {
        Samples resolves = new Samples();
        Samples liveness = new Samples();
        for (int turn = 0; turn < turns; turn++) {
            load(liveness, () -> "/q/health/live");
            load(resolves, () -> path(asked, stored));
        }
        double seconds = turns * SECONDS_A_TURN;
        return new Result(resolves.percentile(99), resolves.count() / seconds, liveness.count() / seconds);
    }

    /** Under full load on few cores, the server's JIT compiler takes over a minute. */
    void warmUp(int models) throws Exception {
        for (int turn = 0; turn < 20; turn++) {
            load(new Samples(), () -> path(models, models));
        }
        run(models, models, 4);
    }

    private static String path(int asked, int stored) {
        Random random = ThreadLocalRandom.current();
        int model = random.nextInt(asked) * (stored / asked);
        // The first two builds of each model are not published.
        return "/api/v1/resolve?name=bench-" + Strings.padStart(String.valueOf(model), 5, '0') + "&version=v"
                + (model * 10 + random.nextInt(2, 10)) + "&chip="
                + History.CHIPS.get(random.nextInt(History.CHIPS.size()));
    }

    private void load(Samples samples, Supplier<String> paths) throws Exception {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS_A_TURN);
        Callable<Long> client = () -> {
            while (System.nanoTime() < end) {
                String path = paths.get();
                samples.time(() -> get(path));
            }
            return end;
        };
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        try {
            for (Future<Long> each : threads.invokeAll(Collections.nCopies(CLIENTS, client))) {
                each.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    /** Throws unless the answer is a success. */
    private long get(String path) throws IOException {
        java.net.URLConnection connection =
                URI.create(rig.service.url() + path).toURL().openConnection();
        connection.setRequestProperty("Authorization", "Bearer " + rig.service.adminToken());
        connection.setRequestProperty("Accept", "application/json");
        try (InputStream body = connection.getInputStream()) {
            return body.transferTo(OutputStream.nullOutputStream());
        }
    }
}
