package dev.gfxkiln.profile;

import java.util.List;

/** Which targets a layer applies to. Every list that is not empty must have an entry that matches. */
public record Condition(
        List<String> backend,
        List<String> family,
        List<String> matrix,
        List<String> chip,
        List<String> module,
        List<String> toolchain) {}
