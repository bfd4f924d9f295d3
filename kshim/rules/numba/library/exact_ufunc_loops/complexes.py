"""The corrected loops of complex numbers."""

import math
from functools import reduce
from typing import Any

import numba
import numpy as np
from numba.core import cgutils

from kshim.rules.numba.support.lowerings import Call

_TANH_IS_ONE = 40.0
"""Beyond this real part, the result is 1 or -1 in both precisions."""


def _all_hold(builder: Any, *tests: tuple[str, Any]) -> Any:
    """Each test compares a value with zero."""
    return reduce(builder.and_, [builder.fcmp_ordered(relation, x, x.type(0)) for relation, x in tests])


def power(call: Call) -> Any:
    builder, found = call.builder, call.own()
    (real, imaginary), (exponent, twist) = (cgutils.unpack_tuple(builder, each, 2) for each in call.args)
    is_zero = _all_hold(builder, ("==", real), ("==", imaginary))
    vanishes = builder.and_(is_zero, _all_hold(builder, (">", exponent), ("!=", twist)))
    is_undefined = builder.and_(is_zero, builder.fcmp_unordered("uno", exponent, exponent))
    nan = found.type([real.type(math.nan)] * 2)
    return builder.select(vanishes, found.type(None), builder.select(is_undefined, nan, found))


def tanh(call: Call) -> Any:
    builder, found = call.builder, call.own()
    real, imaginary = cgutils.unpack_tuple(builder, call.args[0], 2)
    # Numba divides by the square of cosh. Once that overflows, the result is zero or NaN.
    is_sound = _all_hold(builder, ("!=", builder.extract_value(found, 0)))
    has_a_limit = _all_hold(builder, ("==", builder.fsub(imaginary, imaginary)))
    has_overflowed = builder.and_(builder.not_(is_sound), has_a_limit)
    for relation, side in ((">", 1.0), ("<", -1.0)):
        is_far = builder.fcmp_ordered(relation, real, real.type(side * _TANH_IS_ONE))
        limit = found.type([real.type(side), real.type(0)])
        found = builder.select(builder.and_(is_far, has_overflowed), limit, found)
    return found


def _direction(z: Any) -> Any:
    if math.isinf(z.real) != math.isinf(z.imag):
        return complex(np.sign(z.real), 0) if math.isinf(z.real) else complex(0, np.sign(z.imag))
    length = abs(z)
    return z if length == 0 else complex(z.real / length, z.imag / length)


def _sign(call: Call) -> Any:
    return call.context.compile_internal(call.builder, _direction, call.signature, call.args)


SIGN = {"FD": _sign} if np.sign(1j) == 1j and numba.version_info.short < (0, 61) else {}
"""NumPy 2 changed the sign of a complex number, and Numba followed one release later."""
