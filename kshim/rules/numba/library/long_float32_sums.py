"""The sum and the mean of a long float32 array do not drift away from the true ones.

Numba adds the items one by one in single precision, so the total all but stops growing once it is a few
million times an item. NumPy adds them in pairs.

Before::

    np.full(25_000_000, 64, np.float32).mean()      # 42.9

After::

    np.full(25_000_000, 64, np.float32).mean()      # 64.0

One loop keeps Numba's total and another in double precision. That costs no time, since each addition waits
for the one before. Numba's total is the result, unless it is off by more than 1e-4 of the sum of the
items' magnitudes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import load_item

from kshim.rules.numba.support.arguments import is_absent
from kshim.rules.numba.support.lowerings import Call

_TOLERANCE = 1e-4
_LONG = 2**14
"""Each addition is off by 2 ** -24 at most, so a shorter sum is right to a thousandth at the very worst."""
_SINGLE, _DOUBLE = ir.FloatType(), ir.DoubleType()


@contextmanager
def _each_item(call: Call, kind: Any, array: Any) -> Iterator[Any]:
    """In Numba's order."""
    context, builder = call.context, call.builder
    if kind.layout in "CF":
        with cgutils.for_range(builder, array.nitems) as loop:
            yield load_item(context, builder, kind, builder.gep(array.data, [loop.index]))
    else:
        with cgutils.loop_nest(builder, cgutils.unpack_tuple(builder, array.shape), cgutils.intp_t) as at:
            yield load_item(
                context, builder, kind, cgutils.get_item_pointer(context, builder, kind, array, at)
            )


def _magnitude(builder: Any, number: Any) -> Any:
    return builder.call(builder.module.declare_intrinsic("llvm.fabs", [number.type]), [number])


def _total(call: Call, kind: Any, array: Any, skips_nan: bool) -> Any:
    builder = call.builder
    totals = [cgutils.alloca_once_value(builder, each(0)) for each in (_SINGLE, _DOUBLE, _DOUBLE)]
    with _each_item(call, kind, array) as item:
        if skips_nan:
            item = builder.select(builder.fcmp_ordered("ord", item, item), item, _SINGLE(0))
        wide = builder.fpext(item, _DOUBLE)
        for total, step in zip(totals, (item, wide, _magnitude(builder, wide)), strict=True):
            builder.store(builder.fadd(builder.load(total), step), total)
    narrow, exact, scale = map(builder.load, totals)
    narrow = builder.fpext(narrow, _DOUBLE)
    error = _magnitude(builder, builder.fsub(narrow, exact))
    has_drifted = builder.fcmp_ordered(">", error, builder.fmul(scale, _DOUBLE(_TOLERANCE)))
    return builder.select(has_drifted, exact, narrow)


def _emit(name: str, call: Call) -> Any:
    context, builder, kind = call.context, call.builder, call.signature.args[0]
    if context.fastmath:
        return call.own()
    array = context.make_array(kind)(context, builder, call.args[0])
    result = cgutils.alloca_once(builder, context.get_value_type(call.signature.return_type))
    is_long = builder.icmp_signed(">=", array.nitems, array.nitems.type(_LONG))
    with builder.if_else(is_long, likely=False) as (long, short):
        with long:
            found = _total(call, kind, array, skips_nan=name == "nansum")
            if name == "mean":
                found = builder.fdiv(found, builder.sitofp(array.nitems, _DOUBLE))
            builder.store(context.cast(builder, found, types.float64, call.signature.return_type), result)
        with short:
            builder.store(call.own(), result)
    return builder.load(result)


def _choose(name: str, signature: Any) -> Any:
    a, *more = signature.args
    is_of_singles = isinstance(a, types.Array) and a.ndim and a.dtype == types.float32
    is_plain = all(is_absent(each) or getattr(each, "dtype", None) == types.float32 for each in more)
    return partial(_emit, name) if is_of_singles and is_plain else None


LOWERINGS = {
    key: partial(_choose, name)
    for name in ("sum", "mean", "nansum")
    for key in (getattr(np, name), f"array.{name}", (types.Array, name))
}
