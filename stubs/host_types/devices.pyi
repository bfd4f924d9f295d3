"""Arrays and queues of NumPy, PyOpenCL and numba-cuda."""

from collections.abc import Callable
from typing import Any, TypeAlias

class DType:
    kind: str
    itemsize: int
    isnative: bool
    name: str
    names: tuple[str, ...] | None
    str: Any

class Array:
    """On the host or on a device."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    ndim: int
    size: int
    flags: Any
    itemsize: int
    offset: int
    alloc_size: int
    real: Array
    base: Any
    base_data: Any
    allocator: Any
    context: Any
    events: list[Any]
    queue: Queue
    stream: Stream
    device_ctypes_pointer: Any
    _dummy: Any
    _flags: Any
    astype: Callable[..., Any]
    copy: Callable[..., Any]
    squeeze: Callable[..., Any]
    view: Callable[..., Any]
    setitem: Callable[..., Any]
    add_event: Callable[..., Any]
    _copy: Callable[..., Any]
    _new_with_changes: Callable[..., Any]
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def __getitem__(self, index: object) -> Array: ...
    def __setitem__(self, index: object, value: object) -> None: ...

class Queue:
    """PyOpenCL's command queue."""

    context: Any
    device: Any

class Launcher:
    """One of PyOpenCL's element-wise, reduction or scan kernels, or a ufunc or kernel of numba-cuda's."""

    __name__: str
    name: str
    name_prefix: str
    dtype: DType
    index_dtype: DType
    operation: str
    input_expr: str
    output_statement: str
    is_segment_start_expr: Any
    input_fetch_exprs: Any
    code_variables: Any
    options: Any
    kwargs: Any
    parsed_args: Any
    stage_1_inf: Any
    args: Any
    argtypes: Any
    arrays: Any
    scalarpos: Any
    typemap: Any
    engine: Any
    kernelmap: Any
    dispatcher: Launcher
    py_func: Any
    overloads: Any
    stats: Any
    targetoptions: Any
    specialized: bool
    _specialized: bool
    context: Any
    get_kernel: Callable[..., Any]
    compile: Callable[..., Any]
    disable_compile: Callable[..., Any]
    enable_caching: Callable[..., Any]
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...

class _Stream:
    def synchronize(self) -> None: ...

Stream: TypeAlias = _Stream | Any
"""numba-cuda's, or 0 for the default one."""
