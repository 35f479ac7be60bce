package dev.gfxkiln.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call and what it should return. With no {@code expect}, the reference is the same model on the CPU. */
public record Check(
        String function,
        List<TensorValue> inputs,
        List<TensorValue> expect,
        @Nullable Double atol,
        @Nullable Double rtol,
        @Nullable Integer repeats,
        boolean allowNonFinite) {}
