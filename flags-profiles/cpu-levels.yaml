# These layers come before every profile's. A version's digest does not cover them, so those for an IREE release that
# gfxkiln has shipped with must not change.
formatVersion: 1
description: What was measured to be fastest for each CPU level. docs/tuning.md has the figures.
layers:
  # Data tiling packs a matmul's operands for the vector registers. Below AVX2 it is several times slower than none.
  # Where it does not compile, a remedy takes it back.
  - when: {chip: ["cpu:x86_64-v3", "cpu:x86_64-v4"], toolchain: "3.14"}
    flags:
      - --iree-opt-data-tiling
      - --iree-opt-experimental-early-data-tiling
