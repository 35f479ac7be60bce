# Flags that get a model past a failure of IREE's, likeliest first. Each has been seen to do so, on the model that its
# comment names. docs/repair.md explains the keys, and how an operator adds to them.
formatVersion: 1
remedies:
  # SqueezeNet on gfx1100, gfx942 and sm_80 with 3.14.0; a layer norm over channels on gfx1100 with 3.9.0.
  - flag: --iree-codegen-llvmgpu-use-reduction-vector-distribution=false
    causes: [distribution]
    when: {backend: [hip, cuda], toolchain: ">=3.9"}
    why: IREE could not spread a reduction over the GPU's threads, so reductions use its simpler pipeline.
  # AlexNet on gfx942 with 3.14.0, and VGG-19 with 3.9.0.
  - flag: --iree-codegen-llvmgpu-use-igemm=false
    causes: [shared-memory]
    when: {backend: hip, toolchain: ">=3.9"}
    why: A convolution needed more shared memory than the chip has, so convolutions are not turned into matmuls.
  # SqueezeNet's first 1x1 convolution on gfx1100 with 3.14.0.
  - flag: --iree-codegen-llvmgpu-test-tile-and-fuse-vectorize=true
    causes: [distribution]
    when: {backend: hip, toolchain: ">=3.14"}
    why: IREE could not spread a kernel over the GPU's threads, so it tiles and fuses wherever it can.
  # Weights in the form that iree-turbine writes, on gfx1030 with 3.1.0.
  - flag: --iree-opt-const-eval=false
    causes: [constant-evaluation]
    why: IREE could not work out the model's constants while compiling, so that happens when it is loaded.
  # MiniLM at O2 on cpu:x86_64-v4 with 3.14.0.
  - flag: --iree-dispatch-creation-enable-aggressive-fusion=false
    causes: [stack-allocation, shared-memory]
    beside: [iree-opt-level]
    when: {toolchain: ">=3.9"}
    why: The optimisation level fused a kernel that was too large, so aggressive fusion is off.
  # distilgpt2 on cpu:x86_64-v4 with 3.14.0.
  - flag: --iree-opt-experimental-early-data-tiling=false
    causes: [large-vectors, stack-allocation, code-generation, invalid-ir, legalization, compiler-crash]
    beside: [iree-opt-experimental-early-data-tiling]
    why: Early data tiling did not compile, so it is off.
  # MiniLM without early data tiling, on cpu:x86_64-v3 with 3.14.0.
  - flag: --iree-opt-data-tiling=false
    causes: [large-vectors, stack-allocation, code-generation, invalid-ir, legalization, compiler-crash]
    beside: [iree-opt-data-tiling]
    why: Data tiling did not compile, so it is off.
  # distilgpt2 with early data tiling, on cpu:x86_64-v4 with 3.14.0.
  - flag: --iree-llvmcpu-fail-on-large-vector=false
    causes: [large-vectors]
    when: {backend: cpu, toolchain: ">=3.1"}
    why: A kernel has larger vectors than IREE allows by default. They only make it slow to compile.
  # An ONNX model that adds and subtracts a large f64, on cpu with 3.14.0.
  - flag: --iree-input-demote-f64-to-f32=false
    causes: [wrong-numbers]
    f64: true
    when: {backend: cpu, toolchain: ">=3.1"}
    why: IREE computed the model's f64 values in f32, and missed the reference. Now they stay f64.
