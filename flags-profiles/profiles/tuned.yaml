formatVersion: 1
description: The shipped WMMA and MFMA tuning specs for f16 matmul and attention. Their speed has not been measured.
# A spec's syntax is internal to the compiler, and changes between releases.
layers:
  - when: {matrix: wmma-gfx11, toolchain: "3.14"}
    tuningSpec: ../specs/wmma-gfx11.mlir
  - when: {matrix: wmma-gfx12, toolchain: "3.14"}
    tuningSpec: ../specs/wmma-gfx12.mlir
  - when: {matrix: mfma, toolchain: "3.14"}
    tuningSpec: ../specs/mfma.mlir
  - when: {matrix: [wmma-gfx11, wmma-gfx12, mfma], toolchain: "!=3.14"}
    warning: The shipped tuning specs are written for IREE 3.14, so this target is not tuned.
  - when: {matrix: [none, wmma-gfx1250]}
    warning: No shipped tuning spec is written for this chip, so it is not tuned.
