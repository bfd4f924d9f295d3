"""On numba-cuda, a device array is copied before an assignment, a ufunc or a reduction overwrites it.

Trigger: the source of an assignment to a device array or of ``copy_to_device``, or an input of a ufunc,
overlaps the target; or a ufunc's ``reduce`` is called, which overwrites its operand.

Before::

    ufunc(d[:-1], out=d[1:])

After::

    ufunc(copy_of(d[:-1]), out=d[1:])

That is NumPy's result. Operands that share no element are not copied. Inside a kernel there is no memory for
a copy, so overlap there is not covered.

To avoid it: Copy the source first, as in `a[1:] += a[:-1].copy()`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kshim.core import journal
from kshim.ir.hints import Array, Func, Launcher, Stream
from kshim.ir.notes import Note
from kshim.memory.layout import View
from kshim.rules.numba_cuda.support.arrays import ARRAYS, UFUNCS, on_device, packed
from kshim.rules.wrapping import around

ID = "copy-overlapping-operands"
GROUP = "miscompilation"
_views = Note[View]("view")


def _clash(one: View, other: View) -> bool:
    """Whether the two share memory, other than element for element."""
    return one.overlaps(other) and one != other


def _view(array: Array) -> View:
    """A device array never moves or changes shape, and asking for its address is slow."""
    return _views.ensure(array, lambda: View.of(array, int(array.device_ctypes_pointer.value or 0)))


def _apart_from(targets: Sequence[View], value: Any, stream: Stream, kernel: str | None = None) -> Any:
    source = on_device(value)
    if source is None or not any(_clash(target, _view(source)) for target in targets):
        return value
    journal.fired(ID, "a device array that overlaps the target is copied first", kernel=kernel)
    return packed(value, stream, "F" if source.is_f_contiguous() and not source.is_c_contiguous() else "C")


def _guard_assignment(self: Array, key: Any, value: Any, stream: Stream = 0, *, original: Func) -> None:
    source, whole = on_device(value), _view(self)
    if source is not None and (whole == _view(source) or _clash(whole, _view(source))):
        part = self._dummy[key]
        if part.is_array:
            start = whole.address + int(part.extent.begin)
            target = View(start, part.shape, part.strides, whole.itemsize)
            value = _apart_from([target], value, stream or self.stream)
    original(self, key, value, stream)


def _guard_copy(self: Array, ary: Array, stream: Stream = 0, *, original: Func) -> None:
    if not isinstance(ary, np.ndarray):
        ary = _apart_from([_view(self)], ary, stream or self.stream)
    original(self, ary, stream)


def _guard_call(self: Launcher, *args: Any, original: Func, **options: Any) -> object:
    # Only a gufunc takes outputs by position.
    count = self.engine.nin if hasattr(self, "engine") else len(args)
    outputs = [on_device(out) for out in (options.get("out"), *args[count:]) if out is not None]
    if targets := [_view(out) for out in outputs if out is not None]:
        stream = options.get("stream", 0)
        args = (*(_apart_from(targets, arg, stream, self.__name__) for arg in args[:count]), *args[count:])
    return original(self, *args, **options)


def _spare_operand(self: Launcher, arg: Array, stream: Stream = 0, *, original: Func) -> object:
    """numba-cuda keeps a reduction's partial results in the first half of its operand."""
    if getattr(arg, "__cuda_ndarray__", False) and arg.ndim == 1 and arg.size > 1:
        journal.fired(ID, "reduce works on a copy of its device array", kernel=self.__name__)
        arg = np.array(arg) if isinstance(arg, np.ndarray) else packed(arg, stream)
        if not stream and getattr(arg, "stream", None):
            arg.stream.synchronize()
    return original(self, arg, stream)


CURES = (
    around(f"{ARRAYS}:DeviceNDArray._do_setitem", _guard_assignment),
    around(f"{ARRAYS}:DeviceNDArray.copy_to_device", _guard_copy),
    around(f"{UFUNCS}:CUDAUFuncDispatcher.__call__", _guard_call, ("self", "args")),
    around(f"{UFUNCS}:CUDAGeneralizedUFunc.__call__", _guard_call, ("self", "args")),
    around(f"{UFUNCS}:CUDAUFuncDispatcher.reduce", _spare_operand),
)
