package dev.gfxkiln.chip;

import dev.gfxkiln.document.Word;

/** An AMD chip's matrix instructions. The WMMA generations lay out their operands differently, so a spec suits only one. */
public enum MatrixUnit implements Word {
    NONE,
    MFMA,
    WMMA_GFX11,
    WMMA_GFX12,
    WMMA_GFX1250;

    /** The word without its generation: none, mfma or wmma. */
    public String kind() {
        return word().replaceFirst("-.*", "");
    }
}
