package dev.gfxkiln.api;

import java.util.List;

/** What a bisection found. */
public record BisectOutcome(List<String> culprits, List<String> workingToolchains) {}
