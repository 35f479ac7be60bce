package dev.gfxkiln.api.compare;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.gfxkiln.diagnosis.Diagnosis;
import dev.gfxkiln.document.Word;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An upgrade, or a comparison of two versions, as it stands.
 *
 * @param bundles how many it compares
 * @param waitingFor what holds it up, while it runs
 * @param targets of the bundles that are done, the regressions first; empty in listings and in its progress
 */
public record ComparisonReport(
        long id,
        String title,
        boolean upgrade,
        State state,
        String startedBy,
        Instant created,
        int bundles,
        int bundlesDone,
        @Nullable String waitingFor,
        List<TargetChange> targets) {
    public enum State implements Word {
        RUNNING,
        STOPPED,
        DONE
    }

    /** The regressions that share a failure's signature, with the repairs that were found for them. */
    public record Group(String signature, String cause, String summary, List<String> targets, List<String> repairs) {
        public List<String> describe() {
            return Stream.of(
                            Stream.of(summary),
                            targets.stream().map(target -> "- " + target),
                            repairs.isEmpty()
                                    ? Stream.of("No repair was found.")
                                    : repairs.stream().map(flags -> "Repair: " + flags))
                    .flatMap(Function.identity())
                    .toList();
        }
    }

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public long regressions() {
        return targets.stream().filter(target -> target.change().regression()).count();
    }

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public Map<Change, Long> counts() {
        return targets.stream()
                .collect(Collectors.groupingBy(TargetChange::change, TreeMap::new, Collectors.counting()));
    }

    /** The largest first. */
    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public List<Group> failures() {
        return targets.stream()
                .filter(target -> target.change().regression() && target.failure() != null)
                .collect(Collectors.groupingBy(
                        target -> requireNonNull(target.failure()).signature(), TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(ComparisonReport::group)
                .sorted(Comparator.comparing(group -> -group.targets().size()))
                .toList();
    }

    /** Such as "2 newly-failing, 14 unchanged". */
    public String tally() {
        return targets.isEmpty()
                ? "no target is done"
                : counts().entrySet().stream()
                        .map(count -> count.getValue() + " " + count.getKey().word())
                        .collect(joining(", "));
    }

    private static Group group(List<TargetChange> alike) {
        Diagnosis failure = requireNonNull(alike.get(0).failure());
        return new Group(
                failure.signature(),
                failure.cause(),
                failure.summary(),
                alike.stream().map(TargetChange::label).toList(),
                alike.stream()
                        .flatMap(target -> Stream.ofNullable(target.repair()))
                        .map(repair -> String.join(" ", repair.addedFlags()))
                        .distinct()
                        .toList());
    }
}
