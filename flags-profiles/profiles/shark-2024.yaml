formatVersion: 1
description: SHARK Studio's Stable Diffusion flags of mid-2024, on the IREE of their day, without its transform library.
toolchains: ["20240621.931"]
layers:
  - when: {backend: hip}
    flags:
      - --iree-opt-const-eval=false
      - --iree-global-opt-propagate-transposes=true
      - --iree-opt-outer-dim-concat=true
      - --iree-vm-target-truncate-unsupported-floats
      - --iree-llvmgpu-enable-prefetch=true
      - --iree-opt-data-tiling=false
      - --iree-opt-aggressively-propagate-transposes=true
      - --iree-flow-enable-aggressive-fusion
      - --iree-global-opt-enable-fuse-horizontal-contractions=true
      - --iree-codegen-gpu-native-math-precision=true
      - --iree-codegen-llvmgpu-use-vector-distribution=true
      - --iree-preprocessing-pass-pipeline=builtin.module(iree-preprocessing-transpose-convolution-pipeline, iree-global-opt-raise-special-ops, util.func(iree-preprocessing-pad-to-intrinsics))
  - when: {backend: [cpu, cuda, vulkan]}
    warning: The flags of shark-2024 are for HIP, so this chip gets none of them.
