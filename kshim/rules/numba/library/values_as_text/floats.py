"""The shortest text from which a float is read back, as Python and NumPy write it.

The C library rounds and reads the digits. No decimal point is taken from it, since that follows the locale.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.cpython.unicode import PY_UNICODE_1BYTE_KIND, _empty_string
from numba.extending import intrinsic, register_jitable
from numba.np.numpy_support import as_dtype

from kshim.memory import words

_ROOM = 48
"""More bytes than any number takes."""
_LONG = ir.IntType(64)


def _printed(builder: Any, form: str, *values: Any) -> Any:
    return cgutils.snprintf_stackbuffer(builder, _ROOM, form, *values)


@intrinsic
def _rounded(typing_context: Any, number: Any, places: Any) -> Any:
    """Scientific notation with so many places: the first digit, the others, and the exponent."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        text = _printed(builder, "%#.*e", builder.trunc(args[1], cgutils.int32_t), args[0])
        end = cgutils.alloca_once_value(builder, text)
        after_point = context.insert_const_string(builder.module, "0123456789e")

        def integer(skipped: Any) -> Any:
            start = builder.gep(builder.load(end), [skipped])
            return words.call(builder, "strtoll", _LONG, start, end, cgutils.int32_t(10))

        first = integer(_LONG(0))
        others = integer(words.call(builder, "strcspn", cgutils.intp_t, builder.load(end), after_point))
        return cgutils.pack_array(builder, [first, others, integer(_LONG(1))])

    return types.UniTuple(types.int64, 3)(types.float64, types.int64), generate


@intrinsic
def _reads_as(typing_context: Any, number: Any, digits: Any, power: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        text, no_end = _printed(builder, "%llde%lld", *args[1:]), cgutils.voidptr_t.as_pointer()(None)
        found = words.call(
            builder, "strtof" if number == types.float32 else "strtod", args[0].type, text, no_end
        )
        return builder.fcmp_ordered("==", found, args[0])

    return types.boolean(number, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def _print_to(typing_context: Any, text: Any, form: Any, values: Any) -> Any:
    """Like `sprintf`, for strings and integers, and the text is cut to what was printed."""
    if not isinstance(form, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = [
            context.make_helper(builder, kind, value).data if kind == types.unicode_type else value
            for kind, value in zip(signature.args[2], cgutils.unpack_tuple(builder, args[2]), strict=True)
        ]
        made = context.make_helper(builder, text, args[0])
        length = cgutils.snprintf(builder, made.data, cgutils.intp_t(_ROOM), form.literal_value, *given)
        made.length = builder.sext(length, cgutils.intp_t)
        return impl_ret_borrowed(context, builder, text, made._getvalue())

    return text(text, form, types.Tuple.from_types(list(map(types.unliteral, values)))), generate


@register_jitable(fastmath=False)
def _shortest(size: Any, places: int) -> tuple[int, int, int]:
    """The digits as an integer, how many follow the first, and the exponent of the first."""
    while True:
        first, others, exponent = _rounded(size, places)
        digits = first * 10**places + others
        if _reads_as(size, digits, exponent - places):
            break
        # Above a power of two the floats are further apart, so a text that is not the nearest may do.
        if _reads_as(size, digits + 1, exponent - places):
            digits += 1
            break
        places += 1
    while places and digits % 10 == 0:
        digits, places = digits // 10, places - 1
    return digits, places, exponent


@cache
def _writer(kind: Any) -> Any:
    limits = np.finfo(as_dtype(kind))
    # All texts of so many digits are different floats, so no search need start lower.
    usual_places, least_normal = limits.precision - 1, float(limits.tiny)
    # From NumPy 2.3 on, a float32 gets an exponent sooner.
    large = 1e6 if "e" in str(limits.dtype.type(1e6)) else 1e16

    def written(number: Any, plus: str, least_places: int) -> Any:
        """`plus` is the sign of a positive number. A whole one gets `least_places` zeros."""
        size = abs(number)
        sign = "-" if math.copysign(1.0, number) < 0 and size == size else plus
        if not math.isfinite(size):
            return sign + ("inf" if size == size else "nan")
        digits, places, exponent = _shortest(size, usual_places if size >= least_normal else 0)
        if size == 0 or 1e-4 <= size < large:
            filled = max(places - exponent, least_places)
            digits, places, mark = digits * 10 ** (filled - places + exponent), filled, ""
            exponent = 0
        else:
            mark = "e-" if exponent < 0 else "e+"
        whole, fraction = divmod(digits, 10 ** min(places, 18))
        text = _empty_string(PY_UNICODE_1BYTE_KIND, _ROOM, True)
        parts = sign, whole, "." if places else "", np.int32(places), fraction
        end = mark, np.int32(2 if exponent else 0), abs(exponent)
        return _print_to(text, "%s%lld%s%.*lld%s%.*lld", parts + end)

    return register_jitable(fastmath=False)(written)


def shown(kind: Any) -> Callable[[Any], Any]:
    """The function that shows a real or a complex type, without the name that NumPy's `repr` adds."""
    written = _writer(getattr(kind, "underlying_float", kind))

    def of_complex(obj: Any) -> Any:
        real = written(obj.real, "", 0)
        return (
            written(obj.imag, "", 0) + "j" if real == "0" else "(" + real + written(obj.imag, "+", 0) + "j)"
        )

    return of_complex if isinstance(kind, types.Complex) else lambda obj: written(obj, "", 1)
