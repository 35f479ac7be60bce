package dev.gfxkiln.chip;

import dev.gfxkiln.document.Word;

/** The driver that runs a chip's code. Each has its own fit rule: see {@link Chip#misfit}. */
public enum Backend implements Word {
    HIP,
    CUDA,
    VULKAN,
    CPU
}
