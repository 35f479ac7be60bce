package dev.gfxkiln.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One page of a listing. Pass {@code next} as {@code cursor} for the following page; it is null on the last. */
public record Page<T>(List<T> items, @Nullable String next) {}
