# The first rule that applies explains a log, so causes stand above the failures that follow from them.
# docs/diagnosis.md describes the fields. IREE prints a VkResult that it has no name for as an unsigned number.
formatVersion: 1
rules:
  # Limits of the machine, which can cause any other message.
  - cause: disk-full
    owner: node
    phrases: [No space left on device, Disk quota exceeded, There is not enough space on the disk]
    summary: The disk is full.
    advice: Free space under the worker's GFXKILN_HOME and its temporary folder, or give it a larger volume.
  - cause: device-out-of-memory
    owner: capacity
    phrases:
      - hipErrorOutOfMemory
      - hipErrorMemoryAllocation
      - HIP out of memory
      - "HIP error: out of memory"
      - CUDA_ERROR_OUT_OF_MEMORY
      - CUDA out of memory
      - VK_ERROR_OUT_OF_DEVICE_MEMORY
      - VkResult=4294967294
      - VkResult=-2;
      - HSA_STATUS_ERROR_OUT_OF_RESOURCES * Available Free mem
    summary: The device[ ({deviceChip})] ran out of memory.
    advice: >-
      Use a larger or an idle device, and check that it is not partitioned or shared. Otherwise lower the batch size or
      the precision.
  - cause: host-out-of-memory
    owner: capacity
    phrases:
      - std::bad_alloc
      - "LLVM ERROR: out of memory"
      - Buffer allocation failed
      - Cannot allocate memory
      - MemoryError
      - OOMKilled
      - "Out of memory: Killed process"
      - failed to map segment from shared object
      - VK_ERROR_OUT_OF_HOST_MEMORY
      - VkResult=4294967295
      - VkResult=-1;
      - RESOURCE_EXHAUSTED; libc allocator
      - RESOURCE_EXHAUSTED; system allocator
    summary: The process ran out of host memory.
    advice: Use a worker with more memory or a higher limit. Weights in an external file, not inline, need much less.
  - cause: host-out-of-resources
    owner: capacity
    phrases: [pthread_create failed, Too many open files, "fork: Resource temporarily unavailable"]
    summary: The machine ran out of threads or file handles.
    advice: Raise the worker's process and file limits, or give it fewer slots.
  - cause: gpu-firmware
    owner: node
    device: faulted
    phrases:
      - MES failed to respond
      - MES(*) failed to respond
      - MES might be in unrecoverable state
      - hardware queue from MES
      - hardware queue to MES
      - "SMU: I'm not done with your previous command"
      - "SMU: No response"
      - "amdgpu* PSP * failed"
      - "amdgpu* failed to load*firmware"
      - Direct firmware load for amdgpu/
    summary: The GPU's firmware stopped answering the kernel driver, or did not load.
    advice: >-
      That is no fault of the model's. Update this node's linux-firmware and its kernel or amdgpu driver, and restart it.
  - cause: device-hang
    owner: unknown
    device: faulted
    retryElsewhere: true
    when: [timed-out, on-device]
    summary: The run on {deviceChip} did not end within its time limit.
    advice: >-
      Try once on another device. If it hangs there too, the model or its kernels are at fault: try another toolchain. If
      not, look in this node's kernel log for a GPU reset.
  - cause: timeout
    owner: capacity
    when: [timed-out]
    summary: The tool did not finish within its time limit.
    advice: >-
      Raise the time limit, or use a faster or an idle worker. If a small model takes this long, try another toolchain.

  # The request: flags, chip, pipelines and specs.
  - cause: unknown-flag
    owner: request
    phrases: ["Unknown command line argument '{flag}'", "flag '{flag}' not recognized"]
    summary: IREE[ {toolchain}] has no flag {flag}.
    advice: >-
      Flags are renamed between releases: `gfxkiln flags --chip CHIP --flag=FLAG` gives this release's spelling. Do not
      take the compiler's "Did you mean", which offers other back ends' flags. A compiler built without the flag's back
      end says the same.
  - cause: bad-flag-value
    owner: request
    phrases: ["for the --{flag} option: {problem...}"]
    summary: "The value of --{flag} is refused: {problem}"
    advice: Correct the value in the profile or the request. `iree-compile --help-hidden` lists what the flag takes.
  - cause: stray-argument
    owner: request
    phrases: [Too many positional arguments specified]
    summary: One of the compiler's arguments is not a flag.
    advice: Write each flag as one argument, --name=value, and quote values that hold spaces.
  - cause: unsupported-target
    owner: request
    phrases:
      - "Unknown ROCM target '{chip}'"
      - "Unknown HIP target '{chip}'"
      - "Unknown Vulkan target '{chip}'"
      - "Unknown CUDA target '{chip}'"
      - "'{chip}' is not a recognized processor for this target"
      - "could not parse AMDGPU chipset name '{chip}'"
      - "Invalid chipset name: {chip}"
      - missing GPU target in
      - don't know how to lower this for chipset
    summary: IREE[ {toolchain}] cannot compile for this chip[ ({chip})].
    advice: >-
      No release covers every chip: `gfxkiln chips` shows which toolchain builds this one. Features such as xnack go in a
      flag of their own, not in the chip's name.
  - cause: bad-target-feature
    owner: request
    phrases: [target feature can only be, target feature must be prefixed, duplicate ROCM target feature]
    summary: The chip's features are not valid.
    advice: Name only sramecc and xnack, each once and with + or -.
  - cause: no-target
    owner: request
    phrases: [no HAL devices defined in the module, no HAL target devices specified, target not set; did you forget]
    summary: The compile names no target device or no chip.
    advice: Pass the flags that `gfxkiln flags --chip CHIP` prints.
  - cause: unknown-backend
    owner: request
    phrases: ["unregistered device alias '{backend}'", "target backend '{backend}' not registered"]
    summary: This compiler has no back end called {backend}.
    advice: Check the spelling against the list in the message. A custom build of the compiler must enable that back end.
  - cause: bad-pass-pipeline
    owner: request
    phrases:
      - "'{pass}' does not refer to a registered pass"
      - "Can't add pass '{pass}' restricted to"
      - "failed to add '{pass}' with options"
      - mismatched parenthesis in pass pipeline
      - MLIR Textual PassPipeline Parser
    summary: The preprocessing pipeline is not valid on this release[, at the pass {pass}].
    advice: >-
      Check the pass's name, options and nesting; passes move between function and module level from release to release.
      The compiler may exit 0, but has then dropped passes.
  - cause: spec-missing
    owner: request
    phrases:
      - "failed to open transform file: cannot open input file '{path}'"
      - "'{path}' is neither a file nor a directory"
    summary: The tuning spec or transform library {path} does not exist.
    advice: >-
      Name it as tuningSpec or transformLibrary, so that it travels with the build. The compiler may exit 0, but its
      output is then untuned.
  - cause: spec-invalid
    owner: request
    phrases:
      - Failed to load tuning spec
      - Failed to load transform library
      - is not a transform dialect library
      - failed to parse transform library
      - could not find a nested named sequence
      - Failed to run transform dialect
      - "error: 'transform.* op "
      - "custom op 'transform."
    summary: The tuning spec or transform library cannot be used with IREE[ {toolchain}].
    advice: >-
      Spec syntax changes between releases. Use the toolchain that it was written for, update it, or leave it out. The
      compiler may exit 0, but its output is then untuned.

  # The compiler's installation.
  - cause: linker-missing
    owner: node
    phrases:
      - unable to find ld.lld
      - unable to find iree-lld
      - unable to find lld
      - required embedded linker tool
      - failed to find a target linker
      - Could not find ptxas
    summary: The compiler did not find its linker.
    advice: Reinstall the toolchain, whose wheel holds iree-lld. Releases before 2024 need ROCm's ld.lld on PATH.
  - cause: bitcode-missing
    owner: node
    phrases: [cannot find ROCM bitcode files, AMDGPU bitcode file * not found]
    summary: The compiler did not find the AMD device libraries.
    advice: Reinstall the toolchain, whose wheel holds them, and drop any flag that names a bitcode folder.
  - cause: toolchain-broken
    owner: node
    phrases:
      - "error while loading shared libraries: {library}: "
      - "version '{library}' not found (required by"
      - "No module named 'iree"
      - "iree-compile: command not found"
      - "iree-run-module: command not found"
      - "iree-compile: Permission denied"
      - "iree-run-module: Permission denied"
      - Exec format error
    summary: The tool cannot start on this machine[, which lacks {library}].
    advice: Reinstall the toolchain, on a file system that may run programs. IREE's wheels need glibc 2.28 or later.
  - cause: sandbox-failed
    owner: node
    phrases: ["^bwrap: {problem...}", "^landlock: {problem...}"]
    summary: "The sandbox did not start: {problem}"
    advice: Run `gfxkiln doctor` on this worker, and check that the folders it mounts exist.
  - cause: output-unwritable
    owner: node
    phrases: ["cannot open output file '{path}'", Read-only file system, IO failure on output stream]
    summary: The output[ {path}] cannot be written.
    advice: Check that its folder exists, and that the worker's user may write there.

  # The model.
  - cause: model-missing
    owner: model
    phrases: ["cannot open input file '{path}'"]
    summary: The input {path} cannot be opened.
    advice: Check the path, and the file's permissions.
  - cause: model-empty
    owner: model
    phrases: [outer module does not contain a vm.module op]
    summary: The model is empty.
    advice: Export it again, and check that the file holds at least one function.
  - cause: mlir-bytecode-version
    owner: model
    phrases:
      - is newer than the current version
      - is older than the current version
      - Dialect does not support versioning
      - does not implement the bytecode interface
      - "error: unknown attribute code"
      - "error: unknown builtin attribute code"
      - "error: unknown builtin type code"
      - reading newer dialect than supported
    summary: The model is MLIR bytecode from another version of MLIR than this compiler's.
    advice: Export it as text, or compile it with the release of IREE that wrote it.
  - cause: model-cut-off
    owner: model
    phrases:
      - attempting to parse * bytes when only
      - attempting to parse a byte at the end of the bytecode
      - missing data for top-level section
      - "error: expected '*' in string literal"
    summary: The model's file is cut off or damaged.
    advice: Export or download it again, and compare its size with the original's.
  - cause: model-not-mlir
    owner: model
    phrases: [":1:1: error: unexpected character", "custom op 'version' is unknown"]
    summary: The model's file is not MLIR.
    advice: >-
      It may be a Git LFS pointer (run `git lfs pull`), an ONNX file (name it .onnx), or text saved as UTF-16 or with a
      byte order mark.
  - cause: unknown-op
    owner: model
    phrases:
      - "Dialect '*' not found for custom op '{name}'"
      - "custom op '{name}' is unknown"
      - "unregistered operation '{name}' found"
      - being parsed with an unregistered dialect
      - created with unregistered dialect
    summary: The model has an op or a type that this compiler does not know[, {name}].
    advice: >-
      If that is the file's last line, it is cut off: export it again. Otherwise compile it with the release of IREE that
      the exporter was made for.
  - cause: older-syntax
    owner: model
    phrases:
      - "properties dictionary is missing required attribute: {problem...}"
      - "error: unknown attribute '{problem}' in dialect"
      - "error: unknown  type '{problem}' in dialect"
      - "error: unknown type '{problem}' in dialect"
      - "error: invalid properties"
    summary: The model's MLIR is in the syntax of another release than IREE[ {toolchain}][, at {problem}].
    advice: Export it again with this release's tools, or build it with the release that it was written for.
  - cause: export-failed
    owner: model
    phrases:
      - "torch._dynamo.exc.{problem...}"
      - "torch._export.verifier.{problem...}"
      - "torch.fx.proxy.TraceError: {problem...}"
      - "GuardOnDataDependentSymNode: {problem...}"
      - "ConstraintViolationError: {problem...}"
      - "torch.onnx.errors.{problem...}"
      - "torch.onnx._internal.exporter._errors.{problem...}"
      - "Unimplemented call_function: {problem...}"
    summary: "PyTorch could not export the model: {problem}"
    advice: >-
      IREE has not seen it yet. Remove or replace the call that the traceback ends in, fix the model's sizes, or use
      another release of torch. `gfxkiln build` takes a hub name, a model's folder or a .pt2 file, and tries two exporters.
  - cause: onnx-import
    owner: model
    phrases: [onnx/version_converter/, onnx\version_converter\, exceeds maximum protobuf size, The proto size is larger than the 2 GB]
    summary: ONNX could not raise the model's opset, or hold the model in one message.
    advice: >-
      That is no crash of IREE's. Its converter takes no model of over 2 GB with the external data loaded: convert with
      load_external_data=False, or leave --opset-version out. `gfxkiln build MODEL.onnx` sets the weights aside first.
  - cause: onnx-invalid
    owner: model
    phrases:
      - google.protobuf.message.DecodeError
      - "checker.ValidationError: {problem...}"
      - "shape_inference.InferenceError: {problem...}"
    summary: "The ONNX file is damaged or not valid[: {problem}]."
    advice: Export or download it again, with its external data beside it, and try onnx.checker on it.
  - cause: onnx-import
    owner: model
    phrases: ["OnnxImportError: {problem...}", "No Adapter {problem...}", No Previous Version of]
    summary: "The ONNX model cannot be imported[: {problem}]."
    advice: Export it again at opset 17 or later.
  - cause: f8-type
    owner: model
    phrases: ["op {types} types are not supported on * chipsets"]
    summary: The model uses {types}, which the target chip[ {artifactChip}] does not have.
    advice: >-
      gfx942 has the FNUZ types; gfx950 and gfx12 have F8E4M3FN and F8E5M2. Export the model with the chip's types, or
      emulate them with --iree-llvmgpu-enable-small-float-emulation. A chip that the message names is not the target.
  - cause: unsupported-op
    owner: model
    phrases: ["failed to legalize operation 'torch.aten.", "failed to legalize operation 'torch.prim"]
    summary: IREE cannot lower one of the model's ops[, {op}].
    advice: >-
      With this release of IREE it fails for every chip. Fix the op's dynamic shapes, replace it in the model, or try a newer toolchain. If you exported
      the model yourself, let gfxkiln do so: `gfxkiln build` takes a hub name, a model's folder or a .pt2 file.
  - cause: unsupported-op
    owner: model
    phrases:
      - "failed to legalize operation 'torch."
      - "failed to legalize operation 'onnx."
      - "failed to legalize operation 'stablehlo."
      - "failed to legalize operation 'mhlo."
      - "failed to legalize operation 'chlo."
      - "failed to legalize operation 'tosa."
      - "failed to legalize operation 'tfl."
      - "failed to legalize operation 'tf."
      - found an op that was marked as backend illegal
      - one or more illegal operations were found in the compiler input
      - unsupported by backend contract
    summary: IREE cannot lower one of the model's ops[, {op}].
    advice: >-
      With this release of IREE it fails for every chip. For ONNX, use opset 17 or later. Otherwise fix the op's dynamic shapes,
      replace it in the model, or try a newer toolchain.

  # The compiler. It runs code of its own to work out constants, so this stands above what a run can lack.
  - cause: constant-evaluation
    owner: compiler
    phrases: [runtime error in consteval]
    summary: The compiler failed while it worked out the model's constants.
    advice: Compile with --iree-opt-const-eval=false, which leaves that to the time when the model is loaded.
  - cause: shared-memory
    owner: compiler
    phrases:
      - uses {used} bytes of shared memory; exceeded the limit of {limit} bytes
      - local memory ({used}) exceeds limit ({limit})
      - bytes of shared memory; exceeded
    summary: A kernel needs more shared memory than the chip has[, {used} bytes against {limit}].
    advice: >-
      Fusion flags, preprocessing passes and tuning specs often bring this on: `gfxkiln bisect` finds the ones to drop,
      and the toolchains that work.
  - cause: stack-allocation
    owner: compiler
    phrases:
      - exceeded stack allocation limit of {limit} bytes for function. Got {used} bytes
      - stack frame size ({used}) exceeds limit ({limit})
      - exceeded stack allocation limit
      - expected no unbounded stack allocations
      - all stack allocations need to be hoisted
    summary: A kernel needs more stack than is allowed[, {used} bytes against {limit}].
    advice: >-
      Drop --iree-dispatch-creation-enable-aggressive-fusion if it is set, or fix dynamic dimensions. `gfxkiln bisect`
      finds other flags that matter.
  - cause: distribution
    owner: compiler
    phrases:
      - failed to distribute
      - write affecting operations on * resources are restricted
      - "op failed to anchor"
      - failed to set lowering configuration
      - failed to set root config
    summary: The compiler could not spread a kernel[ for {op}] over the GPU's threads.
    advice: >-
      Fusion flags, preprocessing passes and tuning specs often bring this on: `gfxkiln bisect` finds the ones to drop,
      and the toolchains that work.
  - cause: large-vectors
    owner: compiler
    phrases: [operations with large vector sizes]
    summary: The compiler made vectors too large for a kernel[ for {op}].
    advice: >-
      Fusion flags, preprocessing passes and tuning specs often bring this on: `gfxkiln bisect` finds the ones to drop,
      and the toolchains that work.
  - cause: unresolved-function
    owner: compiler
    phrases: ["found an unresolved external function '{function}'", "lld: error: undefined symbol: {function}"]
    summary: A kernel calls {function}, which the device does not have.
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  # Drivers have an LLVM of their own.
  - cause: runtime-crash
    owner: unknown
    retryElsewhere: true
    when: [on-device]
    phrases: ["LLVM ERROR: {problem...}", "Stack dump:"]
    summary: "The driver crashed on {deviceChip}[: {problem}]."
    advice: Try another device or another version of the driver. If it crashes there too, try another toolchain.
  - cause: instruction-selection
    owner: compiler
    phrases: ["Cannot select: intrinsic %{intrinsic}", "LLVM ERROR: Cannot select"]
    summary: The compiler crashed on an instruction that it cannot generate for the chip[, {intrinsic}].
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  - cause: compiler-crash
    owner: compiler
    phrases:
      - "LLVM ERROR: {problem...}"
      - "iree-compile: *Assertion '{problem}' failed"
      - "llvm-project*Assertion '{problem}' failed"
      - "Assertion failed: {problem}, file *llvm-project"
      - UNREACHABLE executed
      - and include the crash backtrace
      - "Stack dump:"
      - Stack dump without symbol names
    summary: "The compiler[ {toolchain}] crashed[ in {frame}][: {problem}]."
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  - cause: legalization
    owner: compiler
    phrases:
      - "failed to legalize operation '{name}'"
      - failed to legalize unresolved materialization
      - cannot be converted to LLVM IR
      - failed to legalize
    summary: The compiler could not lower its own intermediate code[ ({name})][ for {op}].
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  - cause: code-generation
    owner: compiler
    phrases:
      - failed to run translation of source executable
      - failed to run configuration of source executable
      - failed to serialize executable
      - failed to translate the MLIR LLVM dialect
      - failed to translate executables
    summary: "The compiler could not generate a kernel[ for {op}][: {firstError}]."
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  - cause: invalid-ir
    owner: compiler
    when: [op-from-pass]
    phrases: ["error: '{name}' op {problem...}"]
    summary: "A pass turned {op} into a {name} that is not valid: {problem}"
    advice: >-
      Fusion flags, preprocessing passes and tuning specs often bring this on: `gfxkiln bisect` finds the ones to drop,
      and the toolchains that work.
  - cause: model-invalid
    owner: model
    when: [op-in-source]
    phrases: ["error: '{name}' op {problem...}"]
    summary: "The model's {name} is not valid: {problem}"
    advice: >-
      Correct the model or its exporter. If `iree-compile --compile-to=input` accepts it, a pass did the damage: run
      `gfxkiln bisect`.
  - cause: model-syntax
    owner: model
    phrases:
      - ": error: expected {expected...}"
      - ": error: unexpected "
      - ": error: unbalanced "
      - ": error: use of undeclared SSA value"
      - ": error: use of value * expects different type"
      - ": error: redefinition of "
      - ": error: undefined symbol alias id"
      - ": error: operation location alias was never defined"
      - ": error: custom op "
      - ": error: block with no terminator"
      - ": error: invalid kind of * specified"
    summary: "The model's MLIR does not parse[: expected {expected}]."
    advice: >-
      If that is the file's last line, it is cut off: export or download it again. Otherwise correct it, or use the
      release of IREE that the exporter was made for.

  # The artifact against the runtime and the chip.
  - cause: runtime-version
    owner: mismatch
    phrases:
      - bytecode version mismatch; runtime supports {runtime}, module has {module}
      - bytecode version mismatch
      - required module features * are not available in this runtime
    summary: The vmfb is from another release than the runtime[ (bytecode {module} against {runtime})].
    advice: >-
      Install the runtime of the compiler's own release[ (`pip install iree-base-runtime=={toolchain}`)], or fetch the
      bundle for this runtime with `gfxkiln fetch --runtime VERSION`.
  - cause: hal-version
    owner: mismatch
    phrases:
      - "required module '{module}' version mismatch; have {have} but require {need}"
      - no type registered with name '!
      - flatbuffer * version * not supported
    summary: The vmfb needs another version of the runtime's modules[ ({module} {need}, not {have})].
    advice: >-
      Install the runtime of the compiler's own release[ (`pip install iree-base-runtime=={toolchain}`)], or fetch the
      bundle for this runtime with `gfxkiln fetch --runtime VERSION`.
  - cause: import-signature
    owner: mismatch
    phrases:
      - import function {function} signature mismatch
      - unable to resolve import '{function}'
      - required import '{function}' not
    summary: The vmfb imports {function}, which this runtime does not have in that form.
    advice: >-
      Install the runtime of the compiler's own release[ (`pip install iree-base-runtime=={toolchain}`)], or fetch the
      bundle for this runtime with `gfxkiln fetch --runtime VERSION`.
  - cause: wrong-chip
    owner: mismatch
    retryElsewhere: true
    when: [chips-differ]
    phrases:
      - hipErrorNoBinaryForGpu
      - hipErrorSharedObjectInitFailed
      - hipErrorInvalidImage
      - hipErrorInvalidKernelFile
      - hipErrorInvalidDeviceFunction
      - no kernel image is available for execution
      - shared object initialization failed
      - "HIP error: invalid device function"
      - HSA_STATUS_ERROR_INVALID_ISA
      - HSA_STATUS_ERROR_INVALID_CODE_OBJECT
      - CUDA_ERROR_NO_BINARY_FOR_GPU
      - CUDA_ERROR_INVALID_PTX
      - CUDA_ERROR_INVALID_IMAGE
    summary: The vmfb is for {artifactChip}, and the device is {deviceChip}.
    advice: Fetch or build it for {deviceChip}, and delete any cached copy whose name leaves out the chip.
  - cause: rocm-too-old
    owner: node
    phrases:
      - Unsupported code object version
      - code object version * is not supported
      - CUDA_ERROR_UNSUPPORTED_PTX_VERSION
      - hipErrorInsufficientDriver
      - CUDA_ERROR_INSUFFICIENT_DRIVER
      - HIP version * is not supported
    summary: The GPU's driver or runtime is too old for this vmfb.
    advice: Upgrade ROCm or the driver. Code object v5 needs ROCm 5.2, and v6 needs 6.2.
  - cause: code-object-refused
    owner: compiler
    when: [chips-fit]
    phrasesOf: wrong-chip
    summary: The driver refused code for {artifactChip} on {deviceChip}, though the chips fit.
    advice: >-
      Ignore "mismatched target chip?". The usual cause is a symbol that the compiler left unresolved, which a run with
      AMD_LOG_LEVEL=1 names: try another toolchain. Also check that ROCm is new enough, and HSA_OVERRIDE_GFX_VERSION unset.
  - cause: code-object-not-loaded
    owner: mismatch
    phrasesOf: wrong-chip
    summary: The driver refused the vmfb's GPU code. The log alone cannot tell a wrong chip from a fault in the code.
    advice: >-
      Compare the chip that `gfxkiln inspect` shows with the one from `gfxkiln detect`. If they differ, build for the
      device's chip and delete the cached vmfb. If not, the compiler left a symbol unresolved: try another toolchain.
  - cause: feature-missing
    owner: mismatch
    retryElsewhere: true
    phrases: [VK_ERROR_FEATURE_NOT_PRESENT, VK_ERROR_EXTENSION_NOT_PRESENT, VkResult=4294967288, VkResult=4294967289, VkResult=-8;, VkResult=-7;]
    summary: The Vulkan driver lacks a feature or an extension that was asked for.
    advice: Update the driver, or build for the device's own chip or for portable vulkan.
  - cause: code-object-refused
    owner: compiler
    phrases: ["VkResult={result}; while invoking native function hal.executable.create", "VK_ERROR_UNKNOWN*hal.executable.create"]
    summary: The Vulkan driver refused one of the vmfb's shaders[ (VkResult {result})].
    advice: Build it with another release of IREE or with other flags, or update the driver.
  - cause: wrong-backend
    owner: mismatch
    phrases:
      - HAL device * not found or unavailable
      - device not supported in the compiled configuration
      - none of the executable binaries in the module are supported
      - no executable loader registered for the given executable format
      - does not support any variant of executable
    summary: The vmfb[ for {artifactChip}] has no code for this kind of device.
    advice: Choose the --device that `gfxkiln inspect` shows, or fetch the bundle for this device.
  - cause: vmfb-damaged
    owner: mismatch
    phrases:
      - FlatBuffer length prefix out of bounds
      - FlatBuffer data is not present
      - FlatBuffer verification failed
    summary: The file is cut off, or is not a vmfb.
    advice: Fetch it again. `gfxkiln fetch` checks every digest.

  # Weights and inputs.
  - cause: parameter-missing
    owner: model
    phrases: ["no parameter found in index with key '{key}'"]
    summary: The weights have no parameter called {key}.
    advice: Use the weights from the same export as the model, and pass every shard.
  - cause: weights-missing
    owner: model
    phrases:
      - "no provider registered that handles scopes like '{scope}'"
      - "required module 'io_parameters' not registered"
    summary: The model needs external weights[ in the scope {scope}], and none were given.
    advice: Name them under the module's `weights`, or pass --parameters=SCOPE=FILE.
  - cause: parameter-size
    owner: model
    phrases: ["parameter '{key}' range out of bounds"]
    summary: The parameter {key} is smaller than the model expects.
    advice: Use the weights from the same export as the model, at the same precision.
  - cause: weights-damaged
    owner: model
    phrases:
      - /io/formats/*; {problem};
      - \io\formats\*; {problem};
      - IRPA file magic missing
      - GGUF file magic missing
    summary: "A weights file cannot be read[: {problem}]."
    advice: Check that it is whole, is no Git LFS pointer, and has its format's extension (.irpa, .safetensors or .gguf).
  - cause: function-missing
    owner: request
    phrases: ["no function '{function}' exported", "looking up function '{function}'"]
    summary: The vmfb has no function called {function}.
    advice: "`gfxkiln inspect` lists its functions."
  - cause: bad-input
    owner: request
    phrases:
      - input list and function mismatch; {problem};
      - shape dimension * mismatch; {problem};
      - shape rank mismatch; {problem};
      - element type mismatch; {problem};
      - "; parsing function inputs"
    summary: "The inputs do not fit the function[: {problem}]."
    advice: Compare them with the signature that `gfxkiln inspect` shows, and check that their files exist.

  # Runs.
  - cause: memory-fault
    owner: unknown
    device: faulted
    retryElsewhere: true
    phrases: [HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION]
    summary: A kernel used an address far outside the GPU's memory.
    advice: >-
      Check the inputs first: their order, shapes and types against `gfxkiln inspect`, and that indices are in range. IREE
      does not always refuse wrong ones. If they are right, try another device, and then another toolchain.
  - cause: memory-fault
    owner: compiler
    device: faulted
    retryElsewhere: true
    phrases:
      - Memory access fault by GPU
      - hipErrorIllegalAddress
      - an illegal memory access was encountered
      - HSA_STATUS_ERROR_MEMORY_FAULT
      - HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION
      - HSA_STATUS_ERROR_EXCEPTION
      - hipErrorLaunchFailure
      - CUDA_ERROR_ILLEGAL_
      - CUDA_ERROR_MISALIGNED_ADDRESS
      - CUDA_ERROR_LAUNCH_FAILED
    summary: A kernel faulted on the GPU.
    advice: >-
      One try on another device tells a bad node from bad code. If it faults there too, check that index inputs are in
      range, and try the last toolchain that worked.
  - cause: launch-refused
    owner: compiler
    device: refused
    phrases:
      - hipErrorLaunchOutOfResources
      - hipErrorInvalidConfiguration
      - CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
      - HSA_STATUS_ERROR_INVALID_ALLOCATION
    summary: A kernel asks for more threads, registers or shared memory than the device has.
    advice: Drop the tuning spec if there is one, or try another toolchain.
  - cause: hardware-fault
    owner: node
    device: faulted
    phrases: [hipErrorECCNotCorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, uncorrectable ECC error, has fallen off the bus]
    summary: The GPU reported a hardware fault.
    advice: Drain this worker, and check the card with `amd-smi metric --ecc`.
  - cause: device-hang
    owner: unknown
    device: faulted
    retryElsewhere: true
    phrases:
      - GPU Hang
      - HW Exception by GPU
      - hipErrorLaunchTimeOut
      - CUDA_ERROR_LAUNCH_TIMEOUT
      - VK_ERROR_DEVICE_LOST
      - VkResult=4294967292
      - VkResult=-4;
      - DEADLINE_EXCEEDED
      - GPU reset begin
      - "amdgpu* ring * timeout, signaled seq"
    summary: The GPU hung, or was reset.
    advice: >-
      Try once on another device. If it hangs there too, the model or its kernels are at fault: try another toolchain. If
      not, look in this node's kernel log for a GPU reset.
  - cause: wrong-shape
    owner: request
    phrases: ["metadata is {actual}; expected that the view matches {expected};"]
    summary: The output is {actual}, and the check expects {expected}.
    advice: Correct the check's `expect`.
  - cause: wrong-numbers
    owner: compiler
    phrases:
      - element at index {index} ({actual}) does not match the expected ({expected})
      - does not match the expected (
      - "[FAILED] result["
      - Not equal to tolerance rtol
      - Tensor-likes are not close
    summary: The outputs do not match the reference[ (element {index} is {actual}, not {expected})].
    advice: >-
      Do not retry until it passes: a race passes most runs. Check the expected values and tolerances on the CPU, and if
      they hold, drop tuning specs or try another toolchain.

  # The node's driver and devices.
  - cause: no-permission
    owner: node
    phrases:
      - /dev/kfd*Permission denied
      - /dev/kfd*Operation not permitted
      - Permission denied*/dev/kfd
      - /dev/dri/*Permission denied
      - is not member of '*' group
    summary: This user may not open the GPU.
    advice: >-
      Add the user to the render and video groups and log in again. A container needs /dev/kfd, /dev/dri and those groups.
  - cause: symbol-missing
    owner: node
    phrases: ["symbol '{symbol}' not found in library", "undefined symbol: {symbol}", "symbol {symbol} not found in library"]
    summary: The GPU's runtime library has no {symbol}, so it is too old for this IREE or is the wrong library.
    advice: Upgrade ROCm, or point LD_LIBRARY_PATH at a newer one. An older toolchain may also do.
  - cause: library-missing
    owner: node
    phrases:
      - HIP runtime library * not available
      - ROCM runtime library not available
      - "libamdhip64.so*: cannot open shared object file"
      - "libhsa-runtime64.so*: cannot open shared object file"
    summary: The HIP runtime library was not found.
    advice: >-
      Install ROCm's HIP runtime (the HIP SDK on Windows), and put its lib folder on LD_LIBRARY_PATH. IREE opens
      libamdhip64.so without a version, so that link must exist.
  - cause: library-missing
    owner: node
    phrases:
      - "{api} driver library * not available"
      - "{api} runtime library not available"
      - "{api} loader * not available"
      - failed to load dynamic library
    summary: The[ {api}] driver's library was not found.
    advice: Install the GPU's driver, and put its libraries on LD_LIBRARY_PATH.
  - cause: no-device
    owner: node
    phrases:
      - hipErrorNoDevice
      - hipErrorInvalidDevice'
      - no ROCm-capable device is detected
      - No HIP GPUs are available
      - no compatible * devices were found
      - ROCk module is NOT loaded
      - /dev/kfd*No such file or directory
      - CUDA_ERROR_NO_DEVICE
      - no CUDA-capable device is detected
      - VK_ERROR_INCOMPATIBLE_DRIVER
      - VK_ERROR_INITIALIZATION_FAILED
      - VkResult=4294967293
      - VkResult=-3;
      - VkResult=4294967287
      - VkResult=-9;
      - NOT_FOUND; * device path * not found
      - NOT_FOUND; * device with UUID * not found
      - NOT_FOUND; default device * not found
      - physical devices available; 0 visible
    summary: The driver found no usable GPU.
    advice: >-
      `gfxkiln doctor` says why. Check that the kernel driver is loaded, that this user or container may open /dev/kfd and
      /dev/dri, that HIP_VISIBLE_DEVICES hides nothing, and that this release of ROCm supports the card.
  - cause: driver-missing
    owner: node
    phrases: ["no driver '{driver}' registered"]
    summary: This IREE runtime has no driver called {driver}.
    advice: "`iree-run-module --list_drivers` lists its drivers. The hip driver was called rocm until mid-2024."
  - cause: device-out-of-memory
    owner: capacity
    phrases: ["RESOURCE_EXHAUSTED; * alloc", "RESOURCE_EXHAUSTED; * memory"]
    summary: The runtime could not allocate memory.
    advice: Use a larger or an idle device, or lower the batch size or the precision.
  - cause: device-aborted
    owner: unknown
    retryElsewhere: true
    phrases: [the semaphore was aborted]
    summary: Work on the device failed, and the runtime did not say why.
    advice: It is often a lack of device memory. Try a larger or an idle device, and run with AMD_LOG_LEVEL=1.

  # Deaths without a word.
  - cause: killed
    owner: capacity
    exitCodes: [137, -9]
    phrases:
      - "Error code: -9"
      - "Error code: 137"
      - exit code 137
      - "exit code: 137"
      - exit status 137
      - exit code -9
      - exit status -9
      - SIGKILL
      - ^Killed
      - "line *: * Killed "
    summary: The process was killed, most likely for using too much memory.
    advice: >-
      Use a worker with more memory, keep the weights in an external file, and call iree-compile with -o rather than
      through Python. A supervisor's time limit looks the same.
  - cause: timeout
    owner: capacity
    exitCodes: [152, -24]
    phrases: [TimeoutExpired, timed out after, exceeded the maximum execution time, CPU time limit exceeded]
    summary: The tool did not finish within its time limit.
    advice: Raise the time limit, or use a faster or an idle worker.
  - cause: terminated
    owner: node
    exitCodes: [129, 130, 143, -1, -2, -15]
    phrases: ["Error code: -15", exit code 143, SIGTERM]
    summary: Something else on the machine stopped the process.
    advice: Run it again. If it recurs, look for evictions or restarts of this node.
  - cause: runtime-crash
    owner: unknown
    retryElsewhere: true
    when: [on-device]
    exitCodes: [132, 134, 135, 136, 139, -4, -6, -7, -8, -11]
    phrases: [Segmentation fault, SIGSEGV, SIGABRT, (core dumped), Illegal instruction]
    summary: The runtime crashed on {deviceChip}.
    advice: One try on another device tells a bad node from bad code. If it crashes there too, try another toolchain.
  - cause: compiler-crash
    owner: compiler
    exitCodes: [132, 134, 135, 136, 139, -4, -6, -7, -8, -11]
    phrases:
      - "Error code: -11"
      - "Error code: -6"
      - "Error code: 139"
      - "Error code: 3221225477"
      - "Error code: 3221225725"
      - "Error code: 3221226505"
      - Segmentation fault*iree-compile
      - iree-compile*Segmentation fault
      - iree-compile*SIGSEGV
      - iree-compile*exit status -11
    summary: The compiler[ {toolchain}] crashed[ in {frame}].
    advice: >-
      `gfxkiln bisect` looks for flags to drop and toolchains that work. `gfxkiln reproducer` gives what IREE's
      maintainers need for a bug report.
  - cause: crash
    owner: unknown
    phrases: [Segmentation fault, SIGSEGV, SIGABRT, (core dumped), Illegal instruction]
    summary: A process crashed, and the log does not say which or why.
    advice: Run the failing command by itself and diagnose its standard error.
