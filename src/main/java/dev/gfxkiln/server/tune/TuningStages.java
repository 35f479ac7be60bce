package dev.gfxkiln.server.tune;

import dev.gfxkiln.api.Level;
import dev.gfxkiln.api.TargetState;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.build.BuildState;
import dev.gfxkiln.api.check.TuningEvidence;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.build.Submissions;
import dev.gfxkiln.server.database.BackgroundLoops;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.search.Exploration;
import dev.gfxkiln.server.search.ExploreSearch;
import dev.gfxkiln.server.search.ProofSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.search.Stopwatch;
import dev.gfxkiln.server.state.BuildEntity;
import dev.gfxkiln.server.state.TargetEntity;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Moves tunings from exploring to proving to publishing. Publishing plans a build, so this runs beside the reconciler. */
@Singleton
class TuningStages {
    private static final String VARIANT = "tuned";
    private static final int MAX_VARIANTS = 99;

    /** The rest of the budget is for the proof. */
    private static final double SHARE_FOR_EXPLORING = 0.85;

    private final Sql sql;
    private final Searches searches;
    private final TuningViews views;
    private final Submissions submissions;

    TuningStages(Sql sql, Searches searches, TuningViews views, Submissions submissions) {
        this.sql = sql;
        this.searches = searches;
        this.views = views;
        this.submissions = submissions;
    }

    void start(@Observes StartupEvent event, BackgroundLoops loops) {
        loops.start(Tunings.TOPIC, Duration.ofSeconds(1), () -> {
            for (TuningRow tuning :
                    sql.list(TuningRow.class, TuningRow.SELECT + "tuning.state NOT IN ('DONE', 'FAILED')")) {
                if (tuning.state() == Tuning.State.PUBLISHING && tuning.buildId() == null) {
                    publish(tuning);
                } else {
                    sql.inTransaction(() -> advance(views.lock(tuning.id())));
                }
            }
            return false;
        });
    }

    private void advance(TuningRow tuning) {
        switch (tuning.state()) {
            case EXPLORING -> explore(tuning);
            case PROVING -> prove(tuning);
            case PUBLISHING ->
                Optional.ofNullable(tuning.buildId()).ifPresent(id -> finish(tuning, BuildEntity.require(id)));
            case DONE, FAILED -> {}
        }
    }

    private void explore(TuningRow tuning) {
        Searches.Row search = views.exploring(tuning);
        boolean spent = searches.busy(search.id()).toMillis() > 1000 * SHARE_FOR_EXPLORING * tuning.budgetSeconds();
        if (search.state().pending() && !spent && !tuning.stopped()) {
            return;
        }
        searches.cancel(search.id());
        Exploration exploration = views.exploration(tuning);
        sql.update("UPDATE tuning SET explored = ? WHERE id = ?", TuningRow.Explored.of(exploration), tuning.id());
        Diagnosis failure = search.diagnosis();
        if (failure != null) {
            end(tuning, Tuning.State.FAILED, failure.summary() + " " + failure.advice());
            return;
        }
        // Timings that a client brought must not steer other people's tunings.
        for (ExploreSearch.Remembered best :
                tuning.kit() ? List.<ExploreSearch.Remembered>of() : exploration.learnt()) {
            sql.update(
                    "INSERT INTO tuned_kernel VALUES (?, ?, ?, ?, ?) ON CONFLICT (chip, toolchain, kernel, card) DO UPDATE SET config = excluded.config, found = now()",
                    tuning.chip(),
                    tuning.toolchain(),
                    best.kernel(),
                    best.card(),
                    best.config());
        }
        long proof = searches.start(
                new ProofSearch(
                        exploration.proposals(),
                        new Stopwatch(UUID.randomUUID().toString(), tuning.kit() ? Map.of() : null)),
                sql.number("SELECT target_id FROM search WHERE id = ?", search.id()),
                tuning.requester());
        sql.update("UPDATE tuning SET state = 'PROVING', proof_id = ? WHERE id = ?", proof, tuning.id());
    }

    private void prove(TuningRow tuning) {
        Searches.Row search = views.proving(tuning).orElseThrow();
        if (search.state().pending()) {
            return;
        }
        Optional<ProofSearch.Proved> won = views.won(tuning);
        if (won.isEmpty()) {
            String why = search.result() == null
                    ? "it was stopped before its proof ended"
                    : Json.read(search.result(), ProofSearch.Proved.class)
                            .modules()
                            .get(0)
                            .why();
            end(tuning, Tuning.State.DONE, "No gain: " + why + ".");
            return;
        }
        winners(won.get())
                .forEach(winner -> sql.update(
                        "INSERT INTO tuned_vmfb VALUES (?, ?) ON CONFLICT (sha256) DO UPDATE SET evidence = excluded.evidence",
                        winner.vmfb().sha256(),
                        new TuningEvidence(
                                winner.timed().device().name(),
                                winner.timed().baseline().millis(),
                                winner.timed().candidates().get(0).millis(),
                                winner.flags(),
                                winner.spec(),
                                tuning.carriedBy())));
        sql.update("UPDATE tuning SET state = 'PUBLISHING' WHERE id = ?", tuning.id());
    }

    /** A bundle's bytes never change, so a later winner gets the next free variant. */
    private void publish(TuningRow tuning) {
        TunedProfile profile = views.profile(tuning, views.won(tuning).orElseThrow());
        BuildRequest untuned = views.untuned(tuning);
        BuildRequest request = untuned.without("profile", "tag", "maxRegression")
                .with(Map.of(
                        "version", tuning.version(),
                        "chips", List.of(tuning.chip()),
                        "toolchains", List.of(tuning.toolchain()),
                        "profileYaml", profile.yaml(),
                        "attachments",
                                Stream.concat(untuned.attachments().stream(), profile.specs().stream())
                                        .toList(),
                        "accept", Level.INSPECTED,
                        "noTag", true,
                        "priority", 0,
                        "labels", Map.of("tuning", String.valueOf(tuning.id())),
                        "requestId", "tuning-" + tuning.id()));
        for (int number = 1; ; number++) {
            try {
                String id = submissions.submit(
                        request.with(Map.of("variant", number == 1 ? VARIANT : VARIANT + "-" + number)),
                        tuning.token());
                sql.update("UPDATE tuning SET build_id = ? WHERE id = ?", id, tuning.id());
                return;
            } catch (Failure e) {
                if (e.isTemporary()) {
                    throw e;
                }
                if (e.kind() != Failure.Kind.CONFLICT || number == MAX_VARIANTS) {
                    end(tuning, Tuning.State.FAILED, "The winner could not be built: " + e.message());
                    return;
                }
            }
        }
    }

    private void finish(TuningRow tuning, BuildEntity build) {
        if (build.state == BuildState.RUNNING) {
            return;
        }
        List<TargetEntity> targets = build.targets();
        Set<String> built = targets.stream()
                .filter(target -> target.state.servable())
                .map(target -> target.vmfb().sha256())
                .collect(Collectors.toSet());
        if (build.state != BuildState.SUCCEEDED
                || !winners(views.won(tuning).orElseThrow())
                        .allMatch(winner -> built.contains(winner.vmfb().sha256()))) {
            end(
                    tuning,
                    Tuning.State.FAILED,
                    "The winner's build did not give the bytes that were proved. See `gfxkiln status " + build.id
                            + "`.");
            return;
        }
        boolean validated = targets.stream().allMatch(target -> target.state == TargetState.PUBLISHED);
        end(
                tuning,
                Tuning.State.DONE,
                "It is " + (validated ? "published" : "built") + " as the variant " + build.variant
                        + (validated ? "." : ", and is held until a device validates it."));
    }

    private void end(TuningRow tuning, Tuning.State state, String summary) {
        sql.update(
                "UPDATE tuning SET state = ?, summary = ? WHERE id = ?",
                state,
                summary.replace('\0', ' '),
                tuning.id());
    }

    private static Stream<ProofSearch.Winner> winners(ProofSearch.Proved proved) {
        return proved.modules().stream().flatMap(module -> Stream.ofNullable(module.winner()));
    }
}
