package dev.gfxkiln.server.tune;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.api.tune.Tuning;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.database.Sql;
import dev.gfxkiln.server.fleet.Capacity;
import dev.gfxkiln.server.fleet.OnlineWorkers;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.search.Exploration;
import dev.gfxkiln.server.search.ExploreSearch;
import dev.gfxkiln.server.search.ProofSearch;
import dev.gfxkiln.server.search.Searches;
import dev.gfxkiln.server.step.Results;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tunings as the API shows them. */
@Singleton
public class TuningViews {
    private static final int LISTED = 20;

    private final Sql sql;
    private final Searches searches;
    private final OnlineWorkers workers;

    TuningViews(Sql sql, Searches searches, OnlineWorkers workers) {
        this.sql = sql;
        this.searches = searches;
        this.workers = workers;
    }

    public record Listed(
            long id,
            String version,
            String chip,
            Tuning.State state,
            @Nullable String summary) {}

    public Tuning get(long id) {
        return sql.snapshot(() -> of(find(id, "")));
    }

    /** A model's newest. */
    public List<Listed> list(String name) {
        return sql.list(Listed.class, TuningRow.SELECT + "name = ? ORDER BY tuning.id DESC LIMIT ?", name, LISTED);
    }

    TuningRow lock(long id) {
        return find(id, " FOR NO KEY UPDATE OF tuning");
    }

    Searches.Row exploring(TuningRow tuning) {
        return searches.find(tuning.exploreId(), ExploreSearch.KIND).orElseThrow();
    }

    Optional<Searches.Row> proving(TuningRow tuning) {
        return Optional.ofNullable(tuning.proofId()).flatMap(id -> searches.find(id, ProofSearch.KIND));
    }

    Exploration exploration(TuningRow tuning) {
        return ((ExploreSearch) exploring(tuning).request()).look(results(searches.tasks(tuning.exploreId())));
    }

    /** Empty unless the proof has ended with a winner. */
    Optional<ProofSearch.Proved> won(TuningRow tuning) {
        return proving(tuning)
                .map(Searches.Row::result)
                .map(json -> Json.read(json, ProofSearch.Proved.class))
                .filter(proved -> proved.modules().stream().anyMatch(module -> module.winner() != null));
    }

    BuildRequest untuned(TuningRow tuning) {
        return sql.first(BuildRequest.class, "SELECT request FROM build WHERE id = ?", tuning.baseBuild())
                .orElseThrow();
    }

    TunedProfile profile(TuningRow tuning, ProofSearch.Proved proved) {
        return TunedProfile.of(
                untuned(tuning), (ProofSearch) proving(tuning).orElseThrow().request(), proved);
    }

    Tuning of(TuningRow tuning) {
        Map<String, Task> tasks = tuning.state().ended()
                ? Map.of()
                : searches.tasks(requireNonNullElse(tuning.proofId(), tuning.exploreId()));
        TuningRow.Explored explored = tuning.explored();
        List<TimeJob> wanted = List.of();
        if (explored == null) {
            Exploration exploration = ((ExploreSearch) exploring(tuning).request()).look(results(tasks));
            explored = TuningRow.Explored.of(exploration);
            wanted = exploration.wanted();
        } else if (tuning.state() == Tuning.State.PROVING) {
            wanted = ((ProofSearch) proving(tuning).orElseThrow().request()).wanted(results(tasks));
        }
        Optional<ProofSearch.Proved> won = won(tuning).filter(proved -> tuning.state() != Tuning.State.FAILED);
        double baseline =
                won.isPresent() ? total(tuning, won.get(), TimeJob.Timed::baseline) : explored.untunedMillis();
        double tuned = won.isPresent()
                ? total(tuning, won.get(), timed -> timed.candidates().get(0))
                : tuning.state().ended() ? baseline : explored.bestMillis();
        Optional<TunedProfile> profile = won.map(proved -> profile(tuning, proved));
        // A kit is packed once, with all that can be timed in this round.
        boolean atRest = tasks.values().stream().noneMatch(task -> task.state().pending())
                && !sql.exists(
                        "SELECT 1 FROM wakeup WHERE waiter = ? AND due <= now()",
                        requireNonNullElse(tuning.proofId(), tuning.exploreId()));
        return new Tuning(
                tuning.id(),
                tuning.name(),
                tuning.version(),
                tuning.chip(),
                tuning.toolchain(),
                tuning.state(),
                requireNonNullElse(
                        tuning.summary(),
                        switch (tuning.state()) {
                            case EXPLORING -> "It is trying candidates.";
                            case PROVING -> "It is checking the best candidate, and timing it afresh.";
                            default -> "It is building the winner.";
                        }),
                waitingFor(tasks.values()),
                explored.card(),
                explored.card() == null ? null : baseline,
                explored.card() == null ? null : tuned,
                explored.trials().size(),
                tuning.state() != Tuning.State.DONE || tuning.buildId() == null
                        ? null
                        : sql.first(String.class, "SELECT variant FROM build WHERE id = ?", tuning.buildId())
                                .orElse(null),
                tuning.buildId(),
                explored.kernels(),
                explored.trials(),
                profile.map(TunedProfile::yaml).orElse(null),
                profile.map(TunedProfile::specs).orElse(List.of()),
                atRest && !(tuning.stopped() && tuning.state() == Tuning.State.EXPLORING) ? wanted : List.of());
    }

    /** A module with no winner counts with its untuned time on both sides. */
    private double total(TuningRow tuning, ProofSearch.Proved proved, Function<TimeJob.Timed, TimeJob.Samples> side) {
        Map<String, Double> untuned = requireNonNull(tuning.explored()).untuned();
        return proved.modules().stream()
                .mapToDouble(module -> module.winner() == null
                        ? untuned.getOrDefault(module.module(), 0.0)
                        : side.apply(module.winner().timed()).median())
                .sum();
    }

    /** Null while any of its tasks runs. */
    private @Nullable String waitingFor(Collection<Task> tasks) {
        if (tasks.stream().anyMatch(task -> task.state() == TaskState.RUNNING)) {
            return null;
        }
        Capacity capacity = workers.take();
        return tasks.stream()
                .filter(task -> task.state() == TaskState.QUEUED)
                .findFirst()
                .map(task -> task.onDevice()
                        ? capacity.forValidation(task.queue(), task).reason()
                        : capacity.whyQueued(task))
                .orElse(null);
    }

    private TuningRow find(long id, String lock) {
        return sql.first(TuningRow.class, TuningRow.SELECT + "tuning.id = ?" + lock, id)
                .orElseThrow(() -> Failure.notFound("No tuning has the id " + id + "."));
    }

    private static Results results(Map<String, Task> tasks) {
        return role -> Optional.ofNullable(tasks.get(role));
    }
}
