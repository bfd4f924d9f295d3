"""Make, copy and fill numba-cuda's device arrays, on the device."""

from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.cudadrv.devicearray import DeviceNDArray

from kshim.ir.hints import Array, Stream

ARRAYS = "numba.cuda.cudadrv.devicearray"
UFUNCS = "numba.cuda.vectorizers"


def on_device(value: Any, sync: bool = False) -> Any:
    """The value as a device array, whichever library made it, or None if it is on the host."""
    if isinstance(value, DeviceNDArray):
        return value
    if isinstance(value, np.ndarray) or not cuda.is_cuda_array(value):
        return None
    return cuda.as_cuda_array(value, sync=sync)


def assign(target: Array, source: Array, stream: Stream) -> None:
    target.setitem((), source, stream=stream)


def packed(value: Any, stream: Stream, order: str = "C") -> Any:
    """A contiguous copy of an array that is on the device."""
    source = on_device(value, sync=True)
    stream = stream or source.stream
    copy = cuda.device_array(source.shape, source.dtype, order=order, stream=stream)
    if copy.strides == source.strides:
        copy.copy_to_device(source, stream=stream)
    else:
        assign(copy, source, stream)
    return copy
