package dev.gfxkiln.server.tune;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.gfxkiln.api.build.BuildRequest;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.document.Documents;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.Profile;
import dev.gfxkiln.profile.Remedy;
import dev.gfxkiln.server.search.ProofSearch;
import dev.gfxkiln.server.search.TuningBaseline;
import dev.gfxkiln.tuning.TuningSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The profile that builds a tuning's winners: the untuned build's own, with a layer for each module that gained.
 *
 * @param specs the files that it names
 */
record TunedProfile(String yaml, List<Blob> specs) {
    static TunedProfile of(BuildRequest untuned, ProofSearch search, ProofSearch.Proved proved) {
        String own = untuned.profileYaml();
        ObjectNode profile = own == null
                ? Json.MAPPER
                        .createObjectNode()
                        .put("formatVersion", 1)
                        .put(
                                "extends",
                                search.proposals().get(0).baseline().plan().profile())
                : Json.MAPPER.valueToTree(Profile.read(own, "the build's profile"));
        List<Blob> specs = new ArrayList<>();
        for (int i = 0; i < proved.modules().size(); i++) {
            TuningBaseline module = search.proposals().get(i).baseline();
            ProofSearch.Winner winner = proved.modules().get(i).winner();
            if (winner != null) {
                // The winner was compiled with the repair's flags, whether or not it still needs them.
                List<String> flags = module.plan().flags().stream()
                        .filter(flag -> flag.origin().equals(Remedy.ORIGIN))
                        .map(Flag::flag)
                        .collect(Collectors.toCollection(ArrayList::new));
                flags.addAll(winner.flags());
                Blob spec = winner.spec();
                if (spec != null) {
                    specs.add(spec.named(module.module() + "-tuning.mlir"));
                    flags.add(TuningSpec.flag(
                            module.chip(), specs.get(specs.size() - 1).name()));
                }
                profile.withArrayProperty("layers")
                        .addPOJO(Map.of(
                                "when",
                                Map.of(
                                        "chip",
                                        module.plan().chip(),
                                        "module",
                                        module.module(),
                                        "toolchain",
                                        module.plan().toolchain().version()),
                                "flags",
                                flags));
            }
        }
        return new TunedProfile(Documents.toYaml(profile), specs);
    }
}
