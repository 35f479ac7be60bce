package dev.gfxkiln.api.work;

import dev.gfxkiln.blob.Blob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a failing compile down to the dispatch or the operation at fault. */
public record ReduceJob(Job.Compile failing) implements Job {
    /**
     * @param compile a compile that was seen to fail in the same way, with no weights; null if none was found
     * @param subject what its source holds, such as "the dispatch main_dispatch_3"
     */
    public record Reduced(Job.@Nullable Compile compile, String subject) implements JobResult {}

    @Override
    public String phase() {
        return "reduce";
    }

    @Override
    public String key() {
        return CacheKey.of("reduce", failing.key());
    }

    @Override
    public Capability capability() {
        return Capability.COMPILE;
    }

    @Override
    public Class<Reduced> resultType() {
        return Reduced.class;
    }

    @Override
    public List<Blob> inputs() {
        return failing.inputs();
    }
}
