package dev.gfxkiln.api.triage;

/**
 * How the cutting down of a target's failure stands.
 *
 * @param smaller the reproducer now holds less than the whole model
 */
public record Reduction(boolean ended, boolean smaller, String summary) {}
