# What gfxkiln knows about iree-compile's flags and passes. Names are written without their two dashes.
# docs/flags.md explains each key, and how an operator adds to them.
formatVersion: 1

# Spellings of one flag. The one that the chosen compiler has is used, whichever was written.
renames:
  - [iree-dispatch-creation-enable-aggressive-fusion, iree-flow-enable-aggressive-fusion]
  - [iree-dispatch-creation-enable-fuse-horizontal-contractions, iree-global-opt-enable-fuse-horizontal-contractions]
  - [iree-dispatch-creation-collapse-reduction-dims, iree-flow-collapse-reduction-dims]
  - [iree-dispatch-creation-element-wise-fuse-multi-reduction, iree-flow-element-wise-fuse-multi-reduction]
  - [iree-dispatch-creation-enable-detensoring, iree-flow-enable-detensoring]
  - [iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops,
     iree-flow-enable-fuse-padding-into-linalg-consumer-ops]
  - [iree-dispatch-creation-enable-fuse-padding-into-linalg-producer-ops,
     iree-flow-enable-fuse-padding-into-linalg-producer-ops]
  - [iree-dispatch-creation-fuse-multi-use, iree-flow-fuse-multi-use]
  - [iree-dispatch-creation-split-matmul-reduction, iree-flow-split-matmul-reduction]
  - [iree-dispatch-creation-topk-split-reduction, iree-flow-topk-split-reduction]
  - [iree-input-demote-f32-to-f16, iree-opt-demote-f32-to-f16]
  - [iree-input-demote-f64-to-f32, iree-opt-demote-f64-to-f32]
  - [iree-input-demote-i64-to-i32, iree-opt-demote-i64-to-i32]
  - [iree-input-promote-bf16-to-f32, iree-opt-promote-bf16-to-f32]
  - [iree-input-promote-f16-to-f32, iree-opt-promote-f16-to-f32]
  - [iree-dispatch-creation-data-tiling, iree-dispatch-creation-experimental-data-tiling]
  - [iree-hal-external-resources-mappable, iree-stream-external-resources-mappable]
  - [iree-codegen-add-tuner-attributes, iree-config-add-tuner-attributes]
  - [iree-codegen-test-notify-transform-strategy-application, iree-codegen-notify-transform-strategy-application]
  - [iree-codegen-llvmgpu-use-tile-and-fuse-matmul, iree-codegen-llvmgpu-test-tile-and-fuse-matmul]
  - [iree-rocm-target, iree-rocm-target-chip]
  - [iree-cuda-target, iree-hal-cuda-llvm-target-arch]

# The same, for every flag that starts so.
renamedPrefixes:
  - [iree-rocm-, iree-hip-]

# Pairs of flags that mean the same under different names and values. The first pair that applies is used.
replacements:
  - [iree-llvmgpu-enable-prefetch=true, iree-llvmgpu-prefetch-num-stages=2]
  - [iree-llvmgpu-enable-prefetch=false, iree-llvmgpu-prefetch-num-stages=0]
  - [iree-llvmgpu-enable-prefetch=false, iree-llvmgpu-prefetch-num-stages=1]

# Left out, with a warning, where the compiler does not have them: they were removed, or had not come yet.
# Any other flag that the compiler lacks is refused.
optional:
  - iree-codegen-enable-default-tuning-specs
  - iree-codegen-enable-workgroup-specialization
  - iree-codegen-gpu-native-math-precision
  - iree-codegen-llvmgpu-enable-transform-dialect-jit
  - iree-codegen-llvmgpu-use-mma-sync
  - iree-codegen-llvmgpu-use-unaligned-gemm-vector-distribution
  - iree-codegen-llvmgpu-use-wmma
  - iree-dispatch-creation-collapse-reduction-dims
  - iree-dispatch-creation-enable-aggressive-fusion
  - iree-dispatch-creation-enable-detensoring
  - iree-dispatch-creation-enable-fuse-horizontal-contractions
  - iree-dispatch-creation-propagate-collapse-across-expands
  - iree-flow-enable-gather-fusion
  - iree-global-opt-enable-fuse-silu-horizontal-matmul
  - iree-hal-force-indirect-command-buffers
  - iree-hal-indirect-command-buffers
  - iree-hal-memoization
  - iree-llvmcpu-enable-transform-dialect-jit
  - iree-opt-generalize-matmul
  - iree-rocm-enable-tensor-ukernels
  - iree-rocm-legacy-sync
  - iree-rocm-link-bc
  - iree-rocm-specialize-dispatches
  - iree-spirv-enable-transform-dialect-jit
  - iree-vm-bytecode-module-optimize

# Tools add these to the commands that people paste. They name the toolchain's own files, so --from leaves them out.
suppliedByToolchain: [iree-llvmcpu-embedded-linker-path, iree-rocm-bc-dir]

# Flags that only write dumps or print for debugging, by the start of their names. --from leaves them out too.
debugging: [debug, dump-compilation-phases-to, iree-codegen-dump-, iree-flow-dump-, iree-hal-dump-,
  iree-llvmcpu-keep-linker-artifacts, iree-scheduling-dump-statistics-file, iree-vm-bytecode-source-listing,
  mlir-pass-pipeline-crash-reproducer, mlir-pass-pipeline-local-reproducer, mlir-print-ir-, mlir-print-local-scope,
  mlir-print-op-generic, mlir-print-stacktrace-on-diagnostic, print-after, print-before]

# Allowed with these values alone: the others give something that is not a vmfb for a device.
allowedValues:
  iree-execution-model: [async-internal, async-external]
  iree-vm-bytecode-module-output-format: [flatbuffer-binary]
  iree-vulkan-target-features: ["spirv:v1.3,cap:Shader,cap:Float16,cap:StorageBuffer16BitAccess,ext:SPV_KHR_16bit_storage"]
  output-format: [vm-bytecode]

# What a preprocessing pipeline may hold. `toolchains` is where the pass exists; elsewhere it becomes its `sameAs`,
# or is left out with a warning. `onModule` and `onFunctions` are where it must be nested so.
passes:
  - name: canonicalize
  - name: cse
  - name: iree-flow-canonicalize
    toolchains: ">=2.9"
    sameAs: canonicalize
  - name: iree-global-opt-convert-1x1-filter-conv2d-to-matmul
    toolchains: "<3.11"
    sameAs: iree-preprocessing-convert-1x1-filter-conv2d-to-matmul
  - name: iree-preprocessing-convert-1x1-filter-conv2d-to-matmul
    toolchains: ">=3.11"
    sameAs: iree-global-opt-convert-1x1-filter-conv2d-to-matmul
  - name: iree-global-opt-detach-elementwise-from-named-ops
  - name: iree-global-opt-raise-special-ops
  - name: iree-preprocessing-convert-conv-filter-to-channels-last
    toolchains: ">=3.2"
    options: [filter-layout]
  - name: iree-preprocessing-convert-conv-to-channels-last
    options: [tiling-factor]
  - name: iree-preprocessing-convert-conv2d-to-img2col
    toolchains: "<=3.9"
  - name: iree-preprocessing-fold-attention-with-transpose
    toolchains: ">=3.1"
  - name: iree-preprocessing-generalize-linalg-matmul-experimental
    toolchains: ">=3.1"
    onFunctions: ">=3.1"
  - name: iree-preprocessing-pad-linalg-ops
    options: [pad-size]
  - name: iree-preprocessing-pad-to-intrinsics
    toolchains: ">=20240621"
    options: [pad-target-type]
    onFunctions: "<2.9"
    onModule: ">=2.9"
  - name: iree-preprocessing-sink-transpose-through-pad
    toolchains: ">=3.8, <3.11"
    onFunctions: ">=3.8"
  - name: iree-preprocessing-transpose-convolution-pipeline
    onModule: ">=20240410"
  - name: iree-preprocessing-transpose-matmul-pass
    toolchains: ">=20240621"
    options: [input]

# The allow-list: flags that name no path, run no program and choose no target. One spelling allows the others.
allowed:
  - iree-codegen-add-tuner-attributes
  - iree-codegen-block-dynamic-dimensions-of-contractions
  - iree-codegen-emit-pipeline-constraints
  - iree-codegen-enable-default-tuning-specs
  - iree-codegen-enable-workgroup-specialization
  - iree-codegen-experimental-verify-pipeline-constraints
  - iree-codegen-gpu-native-math-precision
  - iree-codegen-linalg-max-constant-fold-elements
  - iree-codegen-llvm-verbose-debug-info
  - iree-codegen-llvmgpu-enable-outer-reduction-tile-and-fuse
  - iree-codegen-llvmgpu-enable-transform-dialect-aligned-matmul
  - iree-codegen-llvmgpu-enable-transform-dialect-batch-matmul-strategy
  - iree-codegen-llvmgpu-enable-transform-dialect-implicit-gemm-strategy
  - iree-codegen-llvmgpu-enable-transform-dialect-jit
  - iree-codegen-llvmgpu-enable-transform-dialect-matmul-tensorcore-strategy
  - iree-codegen-llvmgpu-enable-transform-dialect-pad-strategy
  - iree-codegen-llvmgpu-enable-transform-dialect-small-matmul
  - iree-codegen-llvmgpu-igemm-pad-convolution
  - iree-codegen-llvmgpu-matmul-c-matrix-threshold
  - iree-codegen-llvmgpu-test-tile-and-fuse-matmul
  - iree-codegen-llvmgpu-test-tile-and-fuse-vectorize
  - iree-codegen-llvmgpu-use-direct-convolution
  - iree-codegen-llvmgpu-use-igemm
  - iree-codegen-llvmgpu-use-mma-sync
  - iree-codegen-llvmgpu-use-reduction-vector-distribution
  - iree-codegen-llvmgpu-use-tile-and-fuse-convolution
  - iree-codegen-llvmgpu-use-tile-and-fuse-matmul
  - iree-codegen-llvmgpu-use-unaligned-gemm-vector-distribution
  - iree-codegen-llvmgpu-use-vector-distribution
  - iree-codegen-llvmgpu-use-wmma
  - iree-codegen-llvmgpu-vectorize-pipeline
  - iree-codegen-mmt4d-use-intrinsics
  - iree-codegen-notify-transform-strategy-application
  - iree-codegen-reorder-workgroups-log-swizzle-tile
  - iree-codegen-reorder-workgroups-strategy
  - iree-codegen-test-notify-transform-strategy-application
  - iree-config-add-tuner-attributes
  - iree-dispatch-creation-block-matmul-producer-fusion
  - iree-dispatch-creation-collapse-reduction-dims
  - iree-dispatch-creation-data-tiling
  - iree-dispatch-creation-element-wise-fuse-multi-reduction
  - iree-dispatch-creation-enable-aggressive-fusion
  - iree-dispatch-creation-enable-aggressive-reshape-movement
  - iree-dispatch-creation-enable-detensoring
  - iree-dispatch-creation-enable-early-trunc-fusion
  - iree-dispatch-creation-enable-fuse-horizontal-contractions
  - iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops
  - iree-dispatch-creation-enable-fuse-padding-into-linalg-producer-ops
  - iree-dispatch-creation-enable-split-reduction
  - iree-dispatch-creation-experimental-data-tiling
  - iree-dispatch-creation-experimental-multi-use-encoding-fusion
  - iree-dispatch-creation-experimental-set-data-tiling-ops
  - iree-dispatch-creation-fuse-multi-use
  - iree-dispatch-creation-opt-level
  - iree-dispatch-creation-pad-factor
  - iree-dispatch-creation-propagate-collapse-across-expands
  - iree-dispatch-creation-set-encoding-strategy
  - iree-dispatch-creation-split-argmax-threshold
  - iree-dispatch-creation-split-argmax-tile-size
  - iree-dispatch-creation-split-matmul-reduction
  - iree-dispatch-creation-split-reduction-low-parallelism
  - iree-dispatch-creation-test-set-scaled-matmul-encodings
  - iree-dispatch-creation-topk-split-reduction
  - iree-experimental-packed-i1-storage
  - iree-flow-collapse-reduction-dims
  - iree-flow-dispatch-generate-workload-region
  - iree-flow-element-wise-fuse-multi-reduction
  - iree-flow-enable-aggressive-fusion
  - iree-flow-enable-detensoring
  - iree-flow-enable-fuse-padding-into-linalg-consumer-ops
  - iree-flow-enable-fuse-padding-into-linalg-producer-ops
  - iree-flow-enable-gather-fusion
  - iree-flow-enable-pad-handling
  - iree-flow-experimental-replicate-globals-per-affinity
  - iree-flow-fuse-multi-use
  - iree-flow-inline-constants-max-byte-length
  - iree-flow-normalize-input-indexing-map
  - iree-flow-split-matmul-reduction
  - iree-flow-topk-split-reduction
  - iree-flow-trace-dispatch-tensors
  - iree-flow-zero-fill-empty-tensors
  - iree-global-opt-data-tiling
  - iree-global-opt-demote-contraction-inputs-operations
  - iree-global-opt-demote-contraction-inputs-type
  - iree-global-opt-enable-attention-v-transpose
  - iree-global-opt-enable-demote-contraction-inputs-to-bf16
  - iree-global-opt-enable-early-materialization
  - iree-global-opt-enable-fuse-horizontal-contractions
  - iree-global-opt-enable-fuse-silu-horizontal-matmul
  - iree-global-opt-enable-qdq-to-integer-math
  - iree-global-opt-enable-quantized-matmul-reassociation
  - iree-global-opt-enable-sink-transpose-through-pad
  - iree-global-opt-enable-sub-byte-quantized-storage
  - iree-global-opt-enable-warn-on-uninitialized-values
  - iree-global-opt-experimental-disable-conv-generalization
  - iree-global-opt-experimental-enable-edge-reshape-propagation
  - iree-global-opt-experimental-rocm-data-tiling
  - iree-global-opt-pad-factor
  - iree-global-opt-propagate-transposes
  - iree-global-opt-propagate-transposes-through-conv
  - iree-global-opt-set-encoding-strategy
  - iree-global-opt-use-im2col-for-convs
  - iree-global-optimization-opt-level
  - iree-hal-executable-debug-level
  - iree-hal-external-resources-mappable
  - iree-hal-force-indirect-command-buffers
  - iree-hal-indirect-command-buffers
  - iree-hal-link-executables
  - iree-hal-memoization
  - iree-input-demote-f32-to-f16
  - iree-input-demote-f64-to-f32
  - iree-input-demote-i64-to-i32
  - iree-input-promote-bf16-to-f32
  - iree-input-promote-f16-to-f32
  - iree-input-type
  - iree-linalgext-attention-softmax-max
  - iree-llvmcpu-check-linalg-vectorization
  - iree-llvmcpu-debug-symbols
  - iree-llvmcpu-disable-distribution
  - iree-llvmcpu-disable-vector-peeling
  - iree-llvmcpu-distribution-size
  - iree-llvmcpu-enable-inner-tiled
  - iree-llvmcpu-enable-pad-consumer-fusion
  - iree-llvmcpu-enable-transform-dialect-jit
  - iree-llvmcpu-enable-ukernels
  - iree-llvmcpu-enable-vector-contract-custom-kernels
  - iree-llvmcpu-experimental-vectorize-to-transfer-gather
  - iree-llvmcpu-fail-on-large-vector
  - iree-llvmcpu-fail-on-out-of-bounds-stack-allocation
  - iree-llvmcpu-general-matmul-tile-bytes
  - iree-llvmcpu-loop-interleaving
  - iree-llvmcpu-loop-unrolling
  - iree-llvmcpu-loop-vectorization
  - iree-llvmcpu-matmul-tile-bytes
  - iree-llvmcpu-matmul-tile-undercount-whole-matrix
  - iree-llvmcpu-max-allowed-number-of-native-vectors
  - iree-llvmcpu-mlir-opt-level
  - iree-llvmcpu-narrow-matmul-tile-bytes
  - iree-llvmcpu-number-of-threads
  - iree-llvmcpu-reassociate-fp-reductions
  - iree-llvmcpu-skip-intermediate-roundings
  - iree-llvmcpu-slp-vectorization
  - iree-llvmcpu-stack-allocation-limit
  - iree-llvmcpu-tile-dispatch-using-forall
  - iree-llvmcpu-use-decompose-softmax-fuse
  - iree-llvmcpu-use-fast-min-max-ops
  - iree-llvmcpu-vector-pproc-strategy
  - iree-llvmgpu-enable-prefetch
  - iree-llvmgpu-enable-shared-memory-reuse
  - iree-llvmgpu-enable-small-float-emulation
  - iree-llvmgpu-prefetch-num-stages
  - iree-llvmgpu-set-workgroup-distribution-along
  - iree-llvmgpu-shared-memory-limit
  - iree-llvmgpu-test-combine-layout-transformation
  - iree-llvmgpu-test-distribute-to-workgroups-using-forall
  - iree-llvmgpu-test-load-to-transpose-load
  - iree-llvmgpu-use-direct-load
  - iree-opt-aggressively-propagate-transposes
  - iree-opt-const-eval
  - iree-opt-const-expr-hoisting
  - iree-opt-const-expr-max-size-increase-threshold
  - iree-opt-data-tiling
  - iree-opt-demote-f32-to-f16
  - iree-opt-demote-f64-to-f32
  - iree-opt-demote-i64-to-i32
  - iree-opt-experimental-early-data-tiling
  - iree-opt-generalize-matmul
  - iree-opt-level
  - iree-opt-numeric-precision-reduction
  - iree-opt-outer-dim-concat
  - iree-opt-promote-bf16-to-f32
  - iree-opt-promote-f16-to-f32
  - iree-opt-strip-assertions
  - iree-rocdl-enable-buffer-instructions
  - iree-rocm-denormal-fp-math-f32
  - iree-rocm-emit-debug-info
  - iree-rocm-enable-register-spill-warning
  - iree-rocm-enable-tensor-ukernels
  - iree-rocm-enable-ukernels
  - iree-rocm-encoding-layout-resolver
  - iree-rocm-index-bits
  - iree-rocm-legacy-sync
  - iree-rocm-link-bc
  - iree-rocm-llvm-global-isel
  - iree-rocm-llvm-slp-vec
  - iree-rocm-specialize-dispatches
  - iree-rocm-waves-per-eu
  - iree-scheduling-dump-statistics-format
  - iree-scheduling-initialization-mode
  - iree-scheduling-optimize-bindings
  - iree-spirv-enable-transform-dialect-jit
  - iree-spirv-index-bits
  - iree-stream-affinity-solver-max-iterations
  - iree-stream-annotate-input-affinities
  - iree-stream-emulate-memset
  - iree-stream-experimental-transfer-to-replicate-globals
  - iree-stream-experimental-unify-encoding-for-globals
  - iree-stream-external-resources-mappable
  - iree-stream-partitioning-favor
  - iree-stream-resource-alias-mutable-bindings
  - iree-stream-resource-index-bits
  - iree-stream-resource-max-allocation-size
  - iree-stream-resource-max-range
  - iree-stream-resource-memory-model
  - iree-stream-resource-min-offset-alignment
  - iree-torch-allow-non-finites
  - iree-torch-decompose-complex-ops
  - iree-torch-emit-async-entry-points
  - iree-torch-enable-shape-refinement
  - iree-torch-externalize-transients
  - iree-torch-use-strict-symbolic-shapes
  - iree-util-zero-fill-elided-attrs
  - iree-vm-bytecode-module-optimize
  - iree-vm-bytecode-module-strip-debug-ops
  - iree-vm-bytecode-module-strip-source-map
  - iree-vm-emit-polyglot-zip
  - iree-vm-target-extension-f32
  - iree-vm-target-extension-f64
  - iree-vm-target-index-bits
  - iree-vm-target-optimize-for-stack-size
  - iree-vm-target-truncate-unsupported-floats
  - mlir-disable-threading
  - mlir-elide-elementsattrs-if-larger
  - mlir-elide-resource-strings-if-larger
  - mlir-pass-statistics
  - mlir-print-debuginfo
  - mlir-print-op-on-diagnostic
  - mlir-timing
  - mlir-timing-display
  - verify
