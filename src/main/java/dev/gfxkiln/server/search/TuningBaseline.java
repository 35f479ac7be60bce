package dev.gfxkiln.server.search;

import dev.gfxkiln.api.build.CompilePlan;
import dev.gfxkiln.api.work.Job;
import dev.gfxkiln.api.work.TimeJob;
import dev.gfxkiln.blob.Blob;
import dev.gfxkiln.chip.Backend;
import dev.gfxkiln.chip.Chip;
import dev.gfxkiln.chip.ChipCatalog;
import dev.gfxkiln.profile.AddedFlags;
import dev.gfxkiln.profile.Flag;
import dev.gfxkiln.profile.Versions;
import dev.gfxkiln.tuning.TuningSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A module as it is before tuning.
 *
 * @param calls the first check of each function
 * @param flagSets those that may be added to its flags
 * @param validation what a winner must pass; null when it is to be validated only once it is built
 */
public record TuningBaseline(
        String module,
        CompilePlan plan,
        Blob mlir,
        Blob vmfb,
        Map<String, List<Blob>> weights,
        List<TimeJob.Call> calls,
        List<List<String>> flagSets,
        Job.@Nullable Validate validation) {
    public Chip chip() {
        return ChipCatalog.standard().parse(plan.chip());
    }

    /** Its compile with more flags, and with a spec if there is one. */
    Job.Compile compile(Blob source, List<String> added, @Nullable Blob spec) {
        List<String> flags = new ArrayList<>(AddedFlags.apply(plan.flags(), added, "tuning").stream()
                .map(Flag::flag)
                .toList());
        List<Blob> attachments = new ArrayList<>(plan.attachments());
        if (spec != null) {
            flags.add(TuningSpec.flag(chip(), spec.name()));
            attachments.add(spec);
        }
        return new Job.Compile(plan.toolchain(), plan.chip(), source, flags, attachments);
    }

    /** IREE applies one spec, so a module that has its own gets none. A spec's syntax is that of one release. */
    boolean takesKernelChoices() {
        return (chip().backend() == Backend.HIP || chip().backend() == Backend.CUDA)
                && plan.attachments().isEmpty()
                && Versions.within(plan.toolchain().version(), ">=3.14");
    }

    TimeJob.Contender running(Blob other) {
        return new TimeJob.Contender(plan.toolchain(), other, weights);
    }
}
