package dev.gfxkiln.profile;

/** One argument of {@code iree-compile}, and the layer that put it there. */
public record Flag(String flag, String origin) {}
