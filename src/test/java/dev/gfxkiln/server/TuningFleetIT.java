package dev.gfxkiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.build.Build;
import dev.gfxkiln.api.check.Device;
import dev.gfxkiln.api.check.Evidence;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.Lease;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.testing.Service;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A tuning among the fleet's other work. Real hardware of an AMD chip is scripted, and with it its timings. */
class TuningFleetIT {
    private static final String CHIP = "gfx1200";
    private static final Device CARD = ScriptedWorker.gpu("0", CHIP, Device.Kind.HARDWARE);

    private final ApiClient api = Service.shared().api();
    private final Requests model = new Requests(api).set("accept", "inspected");

    @Test
    void aTuningOutlivesItsWorkerAndLetsAValidationGoFirst() throws SQLException {
        Lease lost;
        String tuning;
        try (ScriptedWorker first = ScriptedWorker.with(CARD)) {
            Build build = model.submit(CHIP);
            first.validate(build, "0", Evidence.Verdict.PASSED, 1);
            model.settled(build);
            tuning = "/tunings/"
                    + api.post("/tunings", Map.of("name", model.name, "chip", CHIP, "budgetSeconds", 600), Tuning.class)
                            .id();
            lost = first.claim("0");
            while (!(lost.job() instanceof TimeJob)) {
                first.report(lost, null, null);
                lost = first.claim("0");
            }
        }
        Requests.sql("UPDATE task SET lease_expires = now() WHERE state = 'RUNNING' AND id = " + lost.taskId());
        Build later = new Requests(api).set("accept", "inspected").build(CHIP);

        try (ScriptedWorker second = ScriptedWorker.with(CARD)) {
            List<Lease> taken = new ArrayList<>();
            await().atMost(Duration.ofMinutes(3)).until(() -> {
                for (Lease lease : second.api.post(
                        "/workers/" + second.name + "/claims", new Lease.Claim("0", List.of()), Lease[].class)) {
                    taken.add(lease);
                    second.report(
                            lease,
                            lease.job() instanceof TimeJob job
                                    ? timed(job)
                                    : ScriptedWorker.evidence(Evidence.Verdict.PASSED, 1),
                            null);
                }
                return api.get(tuning, Tuning.class).state() == Tuning.State.DONE;
            });

            assertThat(taken.stream()
                            .filter(lease -> lease.buildId().equals(later.id()) || lease.job() instanceof TimeJob)
                            .findFirst()
                            .orElseThrow()
                            .buildId())
                    .isEqualTo(later.id());
            assertThat(taken).map(Lease::taskId).containsOnlyOnce(lost.taskId());
        }
        assertThat(api.get(tuning, Tuning.class).baselineMs()).isEqualTo(10);
    }

    private static TimeJob.Timed timed(TimeJob job) {
        TimeJob.Samples steady = new TimeJob.Samples(Collections.nCopies(job.rounds(), 10.0), null);
        return new TimeJob.Timed(
                CARD, steady, Collections.nCopies(job.candidates().size(), steady), Map.of(), false);
    }
}
