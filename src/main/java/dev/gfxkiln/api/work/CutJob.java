package dev.gfxkiln.api.work;

import dev.gfxkiln.blob.Blob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps the first nodes of an ONNX model. Every value that a later node would have read becomes an output. */
public record CutJob(Blob source, int nodes) implements Job {
    /**
     * @param model it has the same inputs and external data; null if none of those values can be compared
     * @param total how many nodes the whole model has
     * @param last the operator and the name of the last node that was kept
     */
    public record Cut(@Nullable Blob model, int total, String last) implements JobResult {}

    @Override
    public String phase() {
        return "reduce";
    }

    @Override
    public String key() {
        return CacheKey.of("cut", source, nodes);
    }

    @Override
    public Capability capability() {
        return Capability.IMPORT;
    }

    @Override
    public Class<Cut> resultType() {
        return Cut.class;
    }

    @Override
    public List<Blob> inputs() {
        return List.of(source);
    }
}
