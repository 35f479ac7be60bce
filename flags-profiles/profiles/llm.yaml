formatVersion: 1
description: Decoder language models, after the flags that AMD passes for Llama.
layers:
  - when: {toolchain: ">=3.9"}
    flags:
      - --iree-opt-level=O3
  - when: {backend: hip}
    flags:
      - --iree-stream-resource-memory-model=discrete
  # Decoding runs the same commands for every token, so they are recorded once.
  - when: {backend: hip, toolchain: ">=3.1"}
    flags:
      - --iree-hal-indirect-command-buffers=true
      - --iree-hal-memoization=true
  - when: {backend: hip, toolchain: ">=3.9"}
    flags:
      - --iree-dispatch-creation-propagate-collapse-across-expands=true
      - --iree-rocm-specialize-dispatches
      - --iree-rocm-enable-tensor-ukernels
