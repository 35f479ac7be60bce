package dev.gfxkiln.server.queue;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who asks for a task, and what it can take.
 *
 * @param device the key of the device that is free; null for work that needs none
 * @param decides false for an emulator or a stand-in
 */
public record Claimant(
        String token, String worker, @Nullable String device, boolean decides, List<String> queues, long memoryBytes) {}
