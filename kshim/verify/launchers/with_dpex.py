"""A call of a numba-dpex function, or a launch of a kernel."""

from typing import Any

import dpctl.memory
import dpctl.tensor
import dpnp
import numba_dpex
import numpy as np


def on_device(value: Any, memories: dict[int, Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(on_device(item, memories) for item in value)
    if not isinstance(value, np.ndarray):
        return value
    skip = (value.ctypes.data - value.base.ctypes.data) % value.itemsize
    if id(value.base) not in memories:
        memories[id(value.base)] = dpctl.memory.MemoryUSMDevice(value.base.nbytes)
        memories[id(value.base)].copy_from_host(value.base[skip:])
    offset = (value.ctypes.data - value.base.ctypes.data) // value.itemsize
    # dpctl stores no strides for a contiguous array, and that matters to numba-dpex.
    strides = None if value.flags.forc else [step // value.itemsize for step in value.strides]
    place = memories[id(value.base)], offset, "F" if value.flags.fnc else "C"
    return dpnp.asarray(dpctl.tensor.usm_ndarray(value.shape, value.dtype, strides, *place))


def run(data: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    memories: dict[int, Any] = {}
    arguments = {name: on_device(value, memories) for name, value in data["arguments"].items()}
    if not data["space"]:
        return numba_dpex.dpjit(data["function"])(*arguments.values()), arguments
    ranges = [numba_dpex.Range(*extent) for extent in data["space"]]
    space = numba_dpex.NdRange(*ranges) if len(ranges) == 2 else ranges[0]
    return numba_dpex.call_kernel(numba_dpex.kernel(data["function"]), space, *arguments.values()), arguments
