package dev.gfxkiln.api.work;

import dev.gfxkiln.api.check.TensorValue;
import dev.gfxkiln.blob.Blob;
import java.util.List;

/**
 * Finds a model's matmuls and convolutions, and writes each as a model of its own, with the tile choices to try.
 *
 * @param arguments those of the call that is being tuned, whose shapes settle the dynamic sizes
 */
public record KernelsJob(Job.Compile compile, String function, List<TensorValue> arguments) implements Job {
    /** The largest first. */
    public record Found(List<Kernel> kernels) implements JobResult {}

    /**
     * @param key the same for the same operation and sizes in any model
     * @param calls how often the function dispatches it
     * @param model computes it alone, in its function {@code main}
     * @param shapes of that function's inputs
     * @param matcher the lines of a tuning spec that pick it out
     */
    public record Kernel(
            String key,
            String name,
            int calls,
            Blob model,
            List<String> shapes,
            String matcher,
            List<Candidate> candidates) {}

    /**
     * @param config the compiler's {@code compilation_info}
     * @param spec gives the kernel that config
     */
    public record Candidate(String description, String config, Blob spec) {}

    @Override
    public String phase() {
        return "tune";
    }

    @Override
    public String key() {
        return CacheKey.of("kernels", compile.key(), function, arguments);
    }

    @Override
    public Capability capability() {
        return Capability.COMPILE;
    }

    @Override
    public List<Blob> inputs() {
        return compile.inputs();
    }

    @Override
    public Class<Found> resultType() {
        return Found.class;
    }
}
