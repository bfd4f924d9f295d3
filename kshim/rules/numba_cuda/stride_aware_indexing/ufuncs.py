"""Operands of ``vectorize`` and ``guvectorize`` on numba-cuda."""

from typing import Any

import numpy as np
from numba.cuda.cudadrv.devicearray import DeviceNDArray

from kshim.core import journal
from kshim.ir.hints import Array, Func, Launcher, Stream
from kshim.rules.numba_cuda.stride_aware_indexing.views import RULE
from kshim.rules.numba_cuda.support.arrays import assign, on_device, packed


def align_axes(self: Launcher, arys: list[Any], *, original: Func) -> object:
    """numba-cuda compares shapes from the left, which is right only for operands of one rank."""
    rank = max(array.ndim for array in arys)
    return original(self, [_with_rank(a, rank) if a.ndim < rank and a.size > 1 else a for a in arys])


def _with_rank(array: Array, rank: int) -> Any:
    journal.fired(RULE, "an operand of lower rank is broadcast along its last axes")
    missing = rank - array.ndim
    shape, strides = (1,) * missing + array.shape, array.strides[:1] * missing + array.strides
    if not hasattr(array, "gpu_data"):
        return np.asarray(array).reshape(shape)
    return DeviceNDArray(shape, strides, array.dtype, array.stream, array.gpu_data)


def keep_loop_axes(self: Launcher, inputs: list[Any], outs: list[Any], *, original: Func) -> object:
    """numba-cuda takes the loop axes of the first largest operand, so it can lose one of length 1."""
    found = original(self, inputs, outs)
    plan = found[1]
    if plan.loopdims or any(out is not None for out in outs):
        return found
    if any(operand.ndim > len(core) for operand, core in zip(inputs, plan.ishapes, strict=True)):
        journal.fired(RULE, "a gufunc's result keeps a loop axis of length 1", kernel=self.__name__)
        plan.loopdims, plan.output_shapes = (1,), [(1, *shape) for shape in plan.oshapes]
    return found


def fill_ufunc_output(self: Launcher, *args: object, original: Func, **options: Any) -> object:
    """numba-cuda flattens `out`, and writes to the copy that this makes of one that is not in C order."""
    out = on_device(options.get("out"))
    if out is None or out.ndim < 2 or out.is_c_contiguous():
        return original(self, *args, **options)
    journal.fired(RULE, "a ufunc's result is stored in its strided output", kernel=self.__name__)
    stream = options.get("stream", 0)
    result = original(self, *args, **{**options, "out": packed(options["out"], stream)})
    assign(out, result.reshape(out.shape), stream)
    return out


def fill_gufunc_outputs(self: Launcher, *args: Any, original: Func, **options: Any) -> object:
    """numba-cuda merges an output's loop axes into one, which only C order allows without a copy."""
    inputs, by_name = args[: self.engine.nin], options.get("out") is not None
    outputs = [options["out"]] if by_name else args[self.engine.nin :]
    stream = options.get("stream", 0)
    stand_ins = [
        _stand_in(out, len(core), stream) for out, core in zip(outputs, self.engine.sout, strict=False)
    ]
    if len(outputs) != self.engine.nout or all(stand_in is None for stand_in in stand_ins):
        return original(self, *args, **options)

    journal.fired(RULE, "a gufunc's result is stored in its strided output", kernel=self.__name__)
    passed = [out if new is None else new for out, new in zip(outputs, stand_ins, strict=True)]
    if by_name:
        original(self, *args, **{**options, "out": passed[0]})
    else:
        original(self, *inputs, *passed, **options)
    filled = [_store(out, new, stream) for out, new in zip(outputs, stand_ins, strict=True)]
    return filled[0] if len(filled) == 1 else tuple(filled)


def _stand_in(out: Array, core_rank: int, stream: Stream) -> Any:
    """A copy in C order of an output that needs one. The function may read it, or write only a part."""
    array = out if isinstance(out, np.ndarray) else on_device(out)
    if array is None or array.ndim - core_rank < 2 or array.flags["C_CONTIGUOUS"]:
        return None
    return np.ascontiguousarray(out) if isinstance(out, np.ndarray) else packed(out, stream)


def _store(out: Array, result: Any, stream: Stream) -> Any:
    device = on_device(out)
    if result is not None and device is not None:
        assign(device, result, stream)
    elif result is not None:
        if stream:
            stream.synchronize()
        np.copyto(out, result)
    return out if device is None else device
