"""The sum and the mean of a long float32 array do not drift away from the true ones.

Numba adds the items one by one in single precision, so the total all but stops growing once it is a few
million times an item. NumPy adds them in pairs.

Before::

    np.full(25_000_000, 64, np.float32).mean()      # 42.9

After::

    np.full(25_000_000, 64, np.float32).mean()      # 64.0

One loop keeps Numba's total and another in double precision. That costs little time, since each of Numba's
additions waits for the one before, and the others are made in vectors. Numba's total is the result, unless
it is off by more than 1e-4 of the sum of the items' magnitudes. The rule acts from 16,384 items on, and not
along an axis, nor under `parallel=True` or `fastmath`.

To avoid it: Add up in double precision, with `a.sum(dtype=np.float64)`.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import load_item

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Func, Signature, Struct, Type, Value
from kshim.memory import words
from kshim.rules.numba.support.arguments import is_absent
from kshim.rules.numba.support.float_bits import Bits
from kshim.rules.numba.support.lowerings import Call

ID = "long-float32-sums"
GROUP = "conformance"
AFTER = {"converted-sum-items": "it leaves other sums to the cured function"}
_TOLERANCE = 1e-4
_LONG = 2**14
"""Each addition is off by 2 ** -24 at most, so a shorter sum is right to a thousandth at the very worst."""
_SINGLE, _DOUBLE = ir.FloatType(), ir.DoubleType()
_LANES = 4


def _visit(call: Call, kind: Type, array: Struct, add: Callable[[list[Any]], None]) -> None:
    """Give `add` the items in Numba's order, as many at a time as a vector has lanes."""
    context, builder, index = call.context, call.builder, cgutils.intp_t

    def row(length: Value, pointer_to: Callable[[Any], Any]) -> None:
        rest = builder.sub(length, builder.urem(length, index(_LANES)))
        for start, stop, width in ((index(0), rest, _LANES), (rest, length, 1)):
            with cgutils.for_range_slice(builder, start, stop, index(width)) as (at, _):
                pointers = [pointer_to(builder.add(at, index(lane))) for lane in range(width)]
                add([load_item(context, builder, kind, pointer) for pointer in pointers])

    if kind.layout in "CF":
        row(array.nitems, lambda at: builder.gep(array.data, [at]))
        return
    *outer, last = cgutils.unpack_tuple(builder, array.shape)
    with cgutils.loop_nest(builder, outer, index) as place:
        row(last, lambda at: cgutils.get_item_pointer(context, builder, kind, array, [*place, at]))


def _magnitudes(builder: Builder, vector: Value) -> Any:
    return words.call(builder, f"llvm.fabs.v{_LANES}f64", vector.type, vector)


def _finite_items(builder: Builder, vector: Value) -> Value:
    """Zeros stand in for the others, whose sum might set a flag that Numba's own does not."""
    integers = ir.VectorType(cgutils.int32_t, _LANES)
    exponent = integers([0x7F800000] * _LANES)
    is_finite = builder.icmp_unsigned(
        "!=", builder.and_(builder.bitcast(vector, integers), exponent), exponent
    )
    return builder.select(is_finite, vector, vector.type(None))


def _total(call: Call, kind: Type, array: Struct, skips_nan: bool) -> Value:
    builder, doubles = call.builder, ir.VectorType(_DOUBLE, _LANES)
    lanes = [cgutils.int32_t(lane) for lane in range(_LANES)]
    single = cgutils.alloca_once_value(builder, _SINGLE(0))
    sums, scales = (cgutils.alloca_once_value(builder, doubles(None)) for _ in range(2))

    def add(items: list[Value]) -> None:
        vector = ir.VectorType(_SINGLE, _LANES)(None)
        for lane, item in zip(lanes, items, strict=False):
            if skips_nan:
                item = builder.select(builder.fcmp_ordered("ord", item, item), item, _SINGLE(0))
            builder.store(builder.fadd(builder.load(single), item), single)
            vector = builder.insert_element(vector, item, lane)
        wide = builder.fpext(_finite_items(builder, vector), doubles)
        for total, step in ((sums, wide), (scales, _magnitudes(builder, wide))):
            builder.store(builder.fadd(builder.load(total), step), total)

    _visit(call, kind, array, add)
    narrow = builder.fpext(builder.load(single), _DOUBLE)
    exact, scale = (
        reduce(builder.fadd, [builder.extract_element(builder.load(total), lane) for lane in lanes])
        for total in (sums, scales)
    )
    error, limit = Bits(builder, builder.fsub(narrow, exact)), builder.fmul(scale, _DOUBLE(_TOLERANCE))
    # NumPy's total overflows where Numba's does.
    has_drifted = error.is_finite & (error.size > Bits(builder, limit).size)
    return builder.select(has_drifted.value, exact, narrow)


def _emit(name: str, call: Call) -> Value:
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


def _choose(name: str, signature: Signature) -> Func | None:
    a, *more = signature.args
    is_of_singles = isinstance(a, types.Array) and a.ndim and a.dtype == types.float32
    is_plain = all(is_absent(each) or getattr(each, "dtype", None) == types.float32 for each in more)
    return partial(_emit, name) if is_of_singles and is_plain else None


_KEYS = {
    "sum": (np.sum, "array.sum", (types.Array, "sum")),
    "mean": (np.mean, (types.Array, "mean")),
    "nansum": (np.nansum,),
}
CURES = tuple(Override(key, partial(_choose, name), "lowering") for name in _KEYS for key in _KEYS[name])
