"""Copy between PyOpenCL arrays of any strides, on the device."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.tools import context_dependent_memoize

from kshim.ir.hints import Array, Queue

_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}

# A kernel object holds its arguments between setting them and the launch.
_launching = threading.Lock()


@dataclass(frozen=True)
class _Axis:
    length: int
    to_stride: int
    from_stride: int


def copy(target: Array, source: Array, queue: Queue, wait_for: Sequence[Any] | None = None) -> Any:
    """Enqueue `target[...] = source` for one shape and dtype, and return its event."""
    waits = [*(wait_for or ()), *source.events, *target.events]
    if not target.size:
        return cl.enqueue_marker(queue, wait_for=waits)
    axes = _axes(target, source)
    strides = [stride for axis in axes for stride in (axis.to_stride, axis.from_stride)]
    word = math.gcd(8, target.dtype.itemsize, int(target.offset), int(source.offset), *strides)
    kernel = _kernel(queue.context, word, target.dtype.itemsize // word, len(axes))

    # Square groups keep both sides of a transposition in cache. Few distinct sizes are used, because
    # some drivers compile a kernel again for each.
    limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)
    side = min(16, math.isqrt(limit), *queue.device.max_work_item_sizes[:2])
    group = (side, side if axes[1].length > 1 else 1, 1)
    lengths = (axes[0].length, axes[1].length, math.prod(axis.length for axis in axes[2:]))
    size = tuple(-(-length // step) * step for length, step in zip(lengths, group, strict=True))

    numbers = [number for axis in axes for number in (axis.length, axis.to_stride, axis.from_stride)]
    places = (target.base_data, target.offset, source.base_data, source.offset)
    with _launching:
        event = kernel(queue, size, group, *places, *numbers, wait_for=waits)
    target.add_event(event)
    return event


def _axes(target: Array, source: Array) -> list[_Axis]:
    """Two axes or more, merged where possible: the target's fastest, then the source's, then the rest."""
    given = zip(target.shape, target.strides, source.strides, strict=True)
    axes: list[_Axis] = []
    for axis in sorted((_Axis(*map(int, axis)) for axis in given), key=lambda axis: abs(axis.to_stride)):
        if axis.length == 1:
            continue
        last = axes[-1] if axes else None
        if last and axis == _Axis(axis.length, last.length * last.to_stride, last.length * last.from_stride):
            axes[-1] = _Axis(last.length * axis.length, last.to_stride, last.from_stride)
        else:
            axes.append(axis)
    axes[1:] = sorted(axes[1:], key=lambda axis: abs(axis.from_stride))
    return axes + [_Axis(1, 0, 0)] * (2 - len(axes))


@context_dependent_memoize
def _kernel(context: Any, word: int, words: int, rank: int) -> Any:
    axes = range(rank)
    outer = "".join(f"long i{k} = rest % n{k}; rest /= n{k}; " for k in axes[2:])
    source = f"""
        __kernel void kshim_strided_copy(
            __global char *to, long to_offset, __global const char *from, long from_offset,
            {", ".join(f"long n{k}, long to{k}, long from{k}" for k in axes)})
        {{
            long i0 = get_global_id(0), i1 = get_global_id(1), rest = get_global_id(2);
            {outer}
            to += to_offset + {" + ".join(f"i{k} * to{k}" for k in axes)};
            from += from_offset + {" + ".join(f"i{k} * from{k}" for k in axes)};
            if (i0 < n0 && i1 < n1)
                for (int w = 0; w < {words}; ++w)
                    ((__global {_WORDS[word]} *) to)[w] = ((__global const {_WORDS[word]} *) from)[w];
        }}
    """
    kernel = cl.Kernel(cl.Program(context, source).build(), "kshim_strided_copy")
    kernel.set_scalar_arg_dtypes([None, np.int64, None, np.int64] + [np.int64] * (3 * rank))
    return kernel
