package dev.gfxkiln.profile;

import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.blob.Sha256;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.document.Resources;
import dev.gfxkiln.failure.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A profile and all that it extends, parents first, each once. */
public record ProfileChain(List<NamedProfile> profiles) {
    /** How the origin of a flag from cpu-levels.yaml begins. */
    static final String CPU_LEVELS = "CPU level";

    private static final int MAX_PROFILES = 16;

    private static final class CpuLevels {
        static final Profile PROFILE =
                Profile.read(Resources.text("flags-profiles/cpu-levels.yaml"), "cpu-levels.yaml");
    }

    /** @param library finds a parent by name, or throws */
    public static ProfileChain of(NamedProfile profile, Function<String, NamedProfile> library) {
        List<NamedProfile> ordered = new ArrayList<>();
        add(profile, library, new ArrayList<>(), ordered);
        return new ProfileChain(List.copyOf(ordered));
    }

    private static void add(
            NamedProfile profile,
            Function<String, NamedProfile> library,
            List<String> path,
            List<NamedProfile> ordered) {
        if (path.contains(profile.name())) {
            throw Failure.badInput(
                    "Profiles extend each other in a circle: " + String.join(", ", path) + ", " + profile.name() + ".");
        }
        if (path.size() + ordered.size() >= MAX_PROFILES) {
            throw Failure.badInput(
                    "Profile " + path.get(0) + " extends more than the limit of " + MAX_PROFILES + " profiles.");
        }
        path.add(profile.name());
        List<String> parents = profile.profile().parents();
        for (String parent :
                parents.isEmpty() && !profile.name().equals(Profile.DEFAULT) ? List.of(Profile.DEFAULT) : parents) {
            if (ordered.stream().noneMatch(done -> done.name().equalsIgnoreCase(parent.strip()))) {
                add(library.apply(parent), library, path, ordered);
            }
        }
        path.remove(path.size() - 1);
        ordered.add(profile);
    }

    public String name() {
        return profiles.get(profiles.size() - 1).name();
    }

    /** Covers what the profiles say and the bytes of their specs, but not comments, line ends or their own names. */
    public String digest() {
        return Sha256.of(Json.write(profiles.stream()
                .map(each -> List.of(
                        each.profile(),
                        each.profile().specs().stream()
                                .map(spec -> spec.find(each.attachments())
                                        .orElseThrow()
                                        .sha256())
                                .toList()))
                .toList()));
    }

    /** The ranges of releases that the last profile to name any is written for; empty for all. */
    public List<String> toolchains() {
        return profiles.stream()
                .map(each -> each.profile().toolchains())
                .reduce(List.of(), (inherited, own) -> own.isEmpty() ? inherited : own);
    }

    public boolean claims(String toolchain) {
        return toolchains().isEmpty() || toolchains().stream().anyMatch(range -> Versions.within(toolchain, range));
    }

    /** Those of the CPU levels come first. */
    public List<FlagChange> changes(FlagSubject subject) {
        return Stream.concat(
                        changes(subject, CpuLevels.PROFILE, CPU_LEVELS, List.of()),
                        profiles.stream()
                                .flatMap(each ->
                                        changes(subject, each.profile(), "profile " + each.name(), each.attachments())))
                .toList();
    }

    private static Stream<FlagChange> changes(
            FlagSubject subject, Profile profile, String origin, List<Blob> attachments) {
        return profile.orderedLayers().stream()
                .filter(layer -> layer.when().matches(subject))
                .map(layer -> new FlagChange(
                        origin + " (" + layer.when().describe() + ")",
                        layer.remove(),
                        layer.allFlags(),
                        attachments,
                        layer.specMustMatch(),
                        layer.warning()));
    }
}
