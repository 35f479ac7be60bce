package dev.gfxkiln.server.pipeline;

import static java.util.Objects.requireNonNull;

import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.server.queue.Requester;
import dev.gfxkiln.server.queue.Task;
import dev.gfxkiln.server.queue.TaskState;
import dev.gfxkiln.server.queue.Tasks;
import dev.gfxkiln.server.queue.Waits;
import dev.gfxkiln.server.step.Answer;
import dev.gfxkiln.server.step.Results;
import dev.gfxkiln.server.step.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** One look at one waiter. It is the only code that asks for tasks and records who waits for them. */
final class Follower implements Results {
    private static final int MANY = 16;

    private final Tasks tasks;
    private final Waits waits;
    private final long waiter;
    private final Requester requester;
    private final Map<String, Waits.Wait> byRole = new HashMap<>();

    /** Each task is read once, so that a step sees it in one state. */
    private final Map<String, Task> seen = new HashMap<>();

    private final Map<Long, Task> readTogether = new HashMap<>();
    private final Set<String> unwanted = new HashSet<>();
    private final Map<String, Boolean> shared = new HashMap<>();

    Follower(Tasks tasks, Waits waits, long waiter, Requester requester) {
        this.tasks = tasks;
        this.waits = waits;
        this.waiter = waiter;
        this.requester = requester;
        waits.of(List.of(waiter)).forEach(wait -> byRole.put(wait.role(), wait));
    }

    /** Calls the step until it asks for nothing new, so that a cache hit is passed at once. */
    <T> Answer<T> run(Step<T> step) {
        while (true) {
            Answer<T> answer = step.next(this);
            Map<String, Job> wanted =
                    new LinkedHashMap<>(answer instanceof Answer.Wait<T> wait ? wait.jobs() : Map.of());
            wanted.keySet().removeIf(role -> task(role).isPresent());
            if (wanted.isEmpty()) {
                return answer;
            }
            wanted.forEach(this::ask);
        }
    }

    /** An unfinished task that was let go is asked for again, since only that keeps its end from passing unseen. */
    @Override
    public Optional<Task> task(String role) {
        return inAnyState(role)
                .filter(task -> task.state() != TaskState.CANCELLED)
                .filter(task -> !task.state().pending()
                        || requireNonNull(byRole.get(role)).interest() != Waits.Interest.PAST);
    }

    Optional<Task> inAnyState(String role) {
        return Optional.ofNullable(byRole.get(role))
                .map(wait -> seen.computeIfAbsent(role, key -> read(wait.taskId())));
    }

    /** Whether an earlier request's run serves the role. Empty unless it was asked for in this look. */
    Optional<Boolean> shared(String role) {
        return Optional.ofNullable(shared.get(role));
    }

    void forget(String role) {
        waits.forget(waiter, List.of(role));
        byRole.remove(role);
        seen.remove(role);
    }

    /** Frees a role that has ended, for its step to ask again. */
    void retire(String role) {
        waits.retire(waiter, role);
        byRole.remove(role);
        seen.remove(role);
    }

    /** Lets go of the trials so far, once one has won. */
    void dropTrials() {
        byRole.keySet().stream().filter(role -> role.startsWith(Waits.TRIAL)).forEach(unwanted::add);
    }

    /** Whether a step has found the role's task unfinished in this look. */
    boolean awaits(String role) {
        return seen.containsKey(role)
                && !unwanted.contains(role)
                && task(role).filter(task -> task.state().pending()).isPresent();
    }

    /** Records what the waiter needs from now on, and returns the tasks that it no longer keeps going. */
    List<Long> end(Function<String, Waits.Interest> interestIn) {
        List<Long> released = new ArrayList<>();
        for (Waits.Wait wait : byRole.values()) {
            Waits.Interest interest = interestIn.apply(wait.role());
            if (interest != wait.interest()) {
                waits.put(new Waits.Wait(waiter, wait.role(), wait.taskId(), interest));
                Task task = seen.get(wait.role());
                if (wait.interest() == Waits.Interest.WANTED
                        && (task == null || task.state().pending())) {
                    released.add(wait.taskId());
                }
            }
        }
        return released;
    }

    /** A search may have hundreds of tasks, and reads them all at every look. */
    private Task read(long taskId) {
        if (byRole.size() > MANY && readTogether.isEmpty()) {
            readTogether.putAll(
                    tasks.get(byRole.values().stream().map(Waits.Wait::taskId).toList()));
        }
        Task known = readTogether.get(taskId);
        return known == null ? tasks.get(taskId) : known;
    }

    private void ask(String role, Job job) {
        Tasks.Ensured ensured = tasks.ensure(job, requester);
        Waits.Wait wait = new Waits.Wait(waiter, role, ensured.task().id(), Waits.Interest.WANTED);
        waits.put(wait);
        byRole.put(role, wait);
        seen.put(role, ensured.task());
        shared.put(role, ensured.shared());
    }
}
