formatVersion: 1
description: Stable Diffusion and its kin, after the flags that AMD passes for SDXL. It knows modules by their names.
layers:
  - when: {backend: hip}
    flags:
      - --iree-opt-const-eval=false
      - --iree-execution-model=async-external
      - --iree-vm-target-truncate-unsupported-floats
  - when: {backend: hip, toolchain: ">=3.9"}
    flags:
      - --iree-opt-level=O3
  - when: {backend: hip, toolchain: ">=3.14"}
    flags:
      - --iree-llvmgpu-prefetch-num-stages=2
  - when: {backend: hip, toolchain: ">=3.1, <3.14"}
    flags:
      - --iree-llvmgpu-enable-prefetch=true
  # What O3 stands for, before there were levels.
  - when: {backend: hip, toolchain: "<3.9"}
    flags:
      - --iree-global-opt-propagate-transposes=true
      - --iree-opt-aggressively-propagate-transposes=true
      - --iree-opt-outer-dim-concat=true
      - --iree-opt-data-tiling=false

  # AMD builds for gfx11 without aggressive fusion, and without a pipeline.
  - when: {matrix: wmma-gfx11, toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-enable-aggressive-fusion=false
  - when: {matrix: wmma-gfx11, module: "*vae*", toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-enable-fuse-horizontal-contractions=true

  - when: {matrix: [mfma, wmma-gfx12], module: ["*clip*", "text_encoder*"], toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-enable-fuse-horizontal-contractions=true
    pipeline:
      - iree-preprocessing-transpose-convolution-pipeline
      - iree-preprocessing-pad-to-intrinsics{pad-target-type=conv}
  - when: {matrix: [mfma, wmma-gfx12], module: "*vae*", toolchain: ">=3.9"}
    flags:
      - --iree-rocm-waves-per-eu=2
    pipeline:
      - iree-preprocessing-transpose-convolution-pipeline
      - iree-preprocessing-pad-to-intrinsics

  # The unet goes without AMD's pipeline. On SD 2.1 with 3.14, pad-to-intrinsics ends in a shape error, and
  # transpose-convolution alone in negative padding.
  - when: {backend: hip, module: "*unet*", toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-enable-fuse-horizontal-contractions=true
  # With aggressive fusion, one of its convolutions needs 81,920 bytes of shared memory on gfx942, which has 65,536.
  - when: {matrix: mfma, module: "*unet*", toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-enable-aggressive-fusion=false
