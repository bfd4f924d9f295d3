"""What numba-dpex adds to a watched call: arrays in device memory, and launches over an index space."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kshim.verify import copies
from kshim.verify.copies import Unchecked


def owns(dispatcher: Any) -> bool:
    return type(dispatcher).__module__.startswith("numba_dpex.")


def on_host(value: Any, megabytes: float) -> Any:
    """Device arrays as NumPy views of host copies of their allocations, with the same strides and offsets."""
    buffers: dict[int, Any] = {}

    def fetch(item: Any) -> Any:
        if not hasattr(item, "sycl_queue") or not hasattr(item, "strides"):
            return item
        array = item.get_array() if hasattr(item, "get_array") else item
        memory = array.usm_data
        if memory._pointer not in buffers:
            if memory.nbytes + sum(buffer.nbytes for buffer in buffers.values()) > megabytes * 2**20:
                raise Unchecked(f"its arrays take more than {megabytes:g} MiB")
            array.sycl_queue.wait()
            buffers[memory._pointer] = np.asarray(memory.copy_to_host())
        strides = [step * array.itemsize for step in array.strides]
        offset = array._element_offset * array.itemsize
        return np.ndarray(array.shape, array.dtype, buffers[memory._pointer], offset, strides)

    return copies.mapped(value, fetch)


def simulate(function: Any, space: Any, arguments: Sequence[Any]) -> None:
    from numba_dpex import kernel_api

    kernel_api.call_kernel(function, space, *arguments)


def extents(space: Any) -> list[tuple[int, ...]]:
    """The global range, and the local one if there is one."""
    if hasattr(space, "local_range"):
        return [tuple(space.global_range), tuple(space.local_range)]
    return [] if space is None else [tuple(space)]
