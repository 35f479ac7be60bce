formatVersion: 1
description: IREE's own defaults for the chip. Every other profile builds on it.
flags:
  - --iree-vm-bytecode-module-output-format=flatbuffer-binary
layers:
  # IREE's portable baseline has no f16, and fails on an f16 matmul or gets it wrong. A kernel declares only the
  # capabilities that it uses, so an f32 model asks no more of a device for this.
  - when: {chip: vulkan, toolchain: ">=3.14"}
    flags:
      - --iree-vulkan-target-features=spirv:v1.3,cap:Shader,cap:Float16,cap:StorageBuffer16BitAccess,ext:SPV_KHR_16bit_storage
  - when: {chip: vulkan, toolchain: "<3.14"}
    warning: Before IREE 3.14, portable Vulkan has no f16. An f16 model may fail to compile, or compute wrongly.
