"""Brings a loaded module's results to the host."""

import importlib
from typing import Any


def to_numpy(result: Any) -> Any:
    """A result as a NumPy array. It is ``result.to_host()``, which in IREE 3.14 can fail on Vulkan."""
    try:
        return result.to_host()
    except ValueError as error:
        # IREE offers the driver a NumPy allocation, and Vulkan takes only whole pages.
        if "minImportedHostPointerAlignment" not in str(error):
            raise
    iree = importlib.import_module("iree.runtime")
    device, view = result._device, result._buffer_view
    source = view.get_buffer()
    staging = device.allocator.allocate_buffer(
        memory_type=int(iree.MemoryType.HOST_LOCAL | iree.MemoryType.DEVICE_VISIBLE),
        allowed_usage=int(
            iree.BufferUsage.TRANSFER_TARGET | iree.BufferUsage.MAPPING_SCOPED
        ),
        allocation_size=source.byte_length(),
    )
    done = iree.HalFence.create_at(device.create_semaphore(0), 1)
    device.queue_copy(source, staging, wait_semaphores=[], signal_semaphores=done)
    done.wait()
    return staging.map().asarray(view.shape, result.dtype).copy()
