"""`np.resize` and `np.nan_to_num` return a new array, and `ravel` a view wherever NumPy's does.

Numba's first two can return the operand's own memory, so a write to the result changes the operand. Its
`ravel` copies every array whose type does not say that it is contiguous, so a write to the result is lost.

Before::

    np.resize(v, 2)[0] = 9          # changes v
    m[1:, :].ravel()[0] = 9         # leaves m as it is

After::

    np.resize(v, 2).copy()[0] = 9
    m[1:].ravel()[0] = 9
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.np.arrayobj import make_array, populate_array

from kshim.rules.numba.support.arguments import is_inexact
from kshim.rules.numba.support.lowerings import Call


def _resize(own: Any, a: Any, new_shape: Any) -> Any:
    def resize(a: Any, new_shape: Any) -> Any:
        found = own(a, new_shape)
        return found.copy() if found.ctypes.data == a.ctypes.data else found

    return resize if isinstance(a, types.Array) else None


def _nan_to_num(own: Any, x: Any, *more: Any, **named: Any) -> Any:
    def three(x: Any, copy: Any = True, nan: Any = 0.0) -> Any:
        return np.copy(x) if copy else x

    def five(x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
        return np.copy(x) if copy else x

    if not isinstance(x, types.Array) or is_inexact(x):
        return None
    return five if "posinf" in own.py_func.__code__.co_varnames else three


def _view_or_copy(call: Call) -> Any:
    context, builder, kind = call.context, call.builder, call.signature.args[0]
    array = make_array(kind)(context, builder, call.args[0])
    lengths, strides = (cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides))
    is_contiguous, wanted = cgutils.true_bit, array.itemsize
    for length, stride in zip(reversed(lengths), reversed(strides), strict=True):
        is_single = builder.icmp_signed("==", length, length.type(1))
        is_contiguous = builder.and_(
            is_contiguous, builder.or_(is_single, builder.icmp_signed("==", stride, wanted))
        )
        wanted = builder.mul(wanted, length)
    result = cgutils.alloca_once(builder, context.get_value_type(call.signature.return_type))
    with builder.if_else(is_contiguous) as (contiguous, scattered):
        with contiguous:
            view = make_array(call.signature.return_type)(context, builder)
            populate_array(view, array.data, [array.nitems], [array.itemsize], array.itemsize, array.meminfo)
            context.nrt.incref(builder, kind, call.args[0])
            builder.store(view._getvalue(), result)
        with scattered:
            builder.store(call.own(), result)
    return builder.load(result)


def _ravel(signature: Any) -> Any:
    kind = signature.args[0]
    # Numba types the result as writable and aligned, whatever the operand is.
    is_copied = isinstance(kind, types.Array) and kind.layout == "A" and kind.mutable and kind.aligned
    return _view_or_copy if is_copied else None


OVERRIDES = {np.resize: _resize, np.nan_to_num: _nan_to_num}
LOWERINGS = {"array.ravel": _ravel}
