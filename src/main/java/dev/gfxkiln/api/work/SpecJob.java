package dev.gfxkiln.api.work;

import dev.gfxkiln.blob.Blob;
import java.util.List;

/** Writes the tuning spec that gives several kernels their configs. */
public record SpecJob(List<Entry> entries) implements Job {
    /** @param matcher as in {@link KernelsJob.Kernel} */
    public record Entry(String name, String matcher, String config) {}

    public record Written(Blob spec) implements JobResult {}

    @Override
    public String phase() {
        return "tune";
    }

    @Override
    public String key() {
        return CacheKey.of("spec", entries);
    }

    @Override
    public Capability capability() {
        return Capability.COMPILE;
    }

    @Override
    public Class<Written> resultType() {
        return Written.class;
    }

    @Override
    public List<Blob> inputs() {
        return List.of();
    }
}
