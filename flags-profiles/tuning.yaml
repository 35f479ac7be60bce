# The sets of flags that `gfxkiln tune` tries on a whole model. None lowers the precision. docs/tuning.md has the keys.
formatVersion: 1
flagSets:
  - {flags: [--iree-opt-level=O3], when: {toolchain: ">=3.9"}}
  - {flags: [--iree-opt-level=O2], when: {toolchain: ">=3.9"}}
  - {flags: [--iree-opt-level=O3, --iree-dispatch-creation-enable-aggressive-fusion=false], when: {toolchain: ">=3.9"}}
  - {flags: [--iree-dispatch-creation-enable-fuse-horizontal-contractions=true], when: {toolchain: ">=3.1"}}
  - {flags: [--iree-opt-aggressively-propagate-transposes=true], when: {toolchain: ">=3.1"}}
  - {flags: [--iree-global-opt-use-im2col-for-convs=true], when: {toolchain: ">=3.14"}}
  - {flags: [--iree-opt-experimental-early-data-tiling=false], when: {chip: ["cpu:x86_64-v3", "cpu:x86_64-v4"], toolchain: "3.14"}}
  - flags: [--iree-opt-experimental-early-data-tiling=false, --iree-opt-data-tiling=false]
    when: {chip: ["cpu:x86_64-v3", "cpu:x86_64-v4"], toolchain: "3.14"}
  # Without the microkernels, tiled convolutions are ten times slower than plain ones.
  - flags: [--iree-dispatch-creation-experimental-set-data-tiling-ops=convolution, --iree-llvmcpu-enable-ukernels=all]
    when: {chip: ["cpu:x86_64-v3", "cpu:x86_64-v4"], toolchain: "3.14"}
  - {flags: [--iree-llvmcpu-enable-ukernels=all], when: {backend: cpu}}
  - {flags: [--iree-llvmcpu-loop-vectorization=true, --iree-llvmcpu-slp-vectorization=true], when: {backend: cpu}}
  - flags: [--iree-codegen-llvmgpu-use-reduction-vector-distribution=false]
    when: {backend: [hip, cuda], toolchain: ">=3.9"}
  - {flags: [--iree-dispatch-creation-enable-split-reduction=true], when: {backend: [hip, cuda], toolchain: ">=3.14"}}
  - {flags: [--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops=true], when: {backend: [hip, cuda], toolchain: ">=3.14"}}
  - {flags: [--iree-rocm-waves-per-eu=2], when: {backend: hip, toolchain: ">=3.14"}}
  - {flags: [--iree-rocm-specialize-dispatches=true], when: {backend: hip, toolchain: ">=3.14"}}
