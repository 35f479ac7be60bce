package dev.gfxkiln.api;

/** How one check went. */
public record CheckOutcome(
        String function, PlannedCheck.Reference reference, boolean passed, int runs, String summary) {}
