"""Arrays and queues of NumPy, PyOpenCL and numba-cuda."""

from typing import Any

class DType:
    kind: str
    itemsize: int

class Array:
    """On the host or on a device."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    ndim: int
    size: int
    flags: Any
    def __getitem__(self, index: object) -> Array: ...
    def __setitem__(self, index: object, value: object) -> None: ...

class Queue:
    """PyOpenCL's command queue."""

class Launcher:
    """One of PyOpenCL's element-wise, reduction or scan kernels, or a ufunc or kernel of numba-cuda's."""
