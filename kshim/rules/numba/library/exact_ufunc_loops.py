"""Floor division, `np.fmod`, the shifts, `np.sign` and complex powers give NumPy's value as ufuncs.

| Call | Numba | NumPy |
| --- | --- | --- |
| `np.floor_divide(4.0, 0.1)`, and `np.divmod` | 40, since it rounds before it floors | 39 |
| `np.floor_divide(inf, 4.0)` | inf | nan |
| `np.fmod(-7, 3)`, of integers | 0, since it takes them as unsigned | -1 |
| `np.left_shift` and `np.right_shift` by the width or more | any value | 0, or -1 |
| `np.sign` of an unsigned integer with its top bit set | the largest integer | 1 |
| `np.power(0j, 4 + 1j)` | nan | 0 |

Before::

    np.floor(a / b)

After::

    q = np.floor(a / b)
    q - 1 if q * b is beyond a else q

Each loop is Numba's own, with a correction that needs no branch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from kshim.core import contract, journal
from kshim.core.cures import Patch

_RULE = "exact-ufunc-loops"
Correction = Callable[[Any, Any, Any, Any], Any]
"""Given the builder, the type of the first operand, the operands and Numba's result, the right result."""


def _floor_quotient(builder: Any, kind: Any, operands: Any, quotient: Any) -> Any:
    a, b = operands
    zero, one = a.type(0), a.type(1)
    fused = ir.FunctionType(a.type, [a.type] * 3)
    fma = cgutils.get_or_insert_function(builder.module, fused, f"llvm.fma.f{kind.bitwidth}")
    # With one rounding, the sign of a - quotient * b is exact. The product is NaN for an infinite divisor.
    rest = builder.call(fma, [builder.fsub(zero, quotient), b, a])
    rest = builder.select(builder.fcmp_ordered("==", quotient, zero), a, rest)
    is_beyond = builder.or_(
        builder.and_(builder.fcmp_ordered("<", rest, zero), builder.fcmp_ordered(">", b, zero)),
        builder.and_(builder.fcmp_ordered(">", rest, zero), builder.fcmp_ordered("<", b, zero)),
    )
    floored = builder.select(is_beyond, builder.fsub(quotient, one), quotient)
    # An infinite dividend makes this NaN, as the quotient must then be, unless the divisor is zero.
    excess = builder.select(builder.fcmp_ordered("==", b, zero), zero, builder.fsub(a, a))
    return builder.fsub(floored, excess)


def _divmod(builder: Any, kind: Any, operands: Any, pair: Any) -> Any:
    quotient = _floor_quotient(builder, kind, operands, builder.extract_value(pair, 0))
    return builder.insert_value(pair, quotient, 0)


def _signed_remainder(builder: Any, kind: Any, operands: Any, unsigned: Any) -> Any:
    a, b = operands
    # By 0 or -1 the remainder is 0, as it is by 1, and the processor may trap.
    may_trap = builder.icmp_unsigned("<=", builder.add(b, b.type(1)), b.type(1))
    return builder.srem(a, builder.select(may_trap, b.type(1), b))


def _shifted_left(builder: Any, kind: Any, operands: Any, shifted: Any, rest: Any = None) -> Any:
    count = operands[1]
    fits = builder.icmp_unsigned("<", count, count.type(kind.bitwidth))
    return builder.select(fits, shifted, rest or shifted.type(0))


def _shifted_right(builder: Any, kind: Any, operands: Any, shifted: Any) -> Any:
    sign = builder.ashr(operands[0], shifted.type(kind.bitwidth - 1)) if kind.signed else None
    return _shifted_left(builder, kind, operands, shifted, sign)


def _unsigned_sign(builder: Any, kind: Any, operands: Any, sign: Any) -> Any:
    return builder.zext(builder.icmp_unsigned("!=", operands[0], sign.type(0)), sign.type)


def _power_of_zero(builder: Any, kind: Any, operands: Any, power: Any) -> Any:
    (real, imaginary), (exponent, twist) = (cgutils.unpack_tuple(builder, each, 2) for each in operands)
    zero = real.type(0)
    tests = [("==", real), ("==", imaginary), (">", exponent), ("!=", twist)]
    vanishes = cgutils.true_bit
    for relation, value in tests:
        vanishes = builder.and_(vanishes, builder.fcmp_ordered(relation, value, zero))
    return builder.select(vanishes, power.type(None), power)


_INTEGERS = "bBhHiIlLqQ"
_CORRECTIONS: dict[Any, tuple[str, Correction]] = {
    np.floor_divide: ("fd", _floor_quotient),
    np.divmod: ("fd", _divmod),
    np.fmod: ("bhilq", _signed_remainder),
    np.left_shift: (_INTEGERS, _shifted_left),
    np.right_shift: (_INTEGERS, _shifted_right),
    np.sign: ("BHILQ", _unsigned_sign),
    np.power: ("FD", _power_of_zero),
    np.float_power: ("FD", _power_of_zero),
}
"""For each ufunc, the NumPy type codes of the loops that are wrong."""


def _corrected(name: str, loop: Any, correct: Correction) -> Any:
    def wrap(original: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            result = correct(builder, signature.args[0], args, original(context, builder, signature, args))
            journal.fired(_RULE, f"np.{name}")
            return result

        return generate

    return contract.wrapped(_RULE, wrap, loop)


def _with_corrections(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def get_ufunc_info(self: Any, ufunc_key: Any) -> Any:
        loops = original(self, ufunc_key)
        if ufunc_key not in _CORRECTIONS:
            return loops
        codes, correct = _CORRECTIONS[ufunc_key]
        wrong = (types for types in loops if types[0] in codes)
        return {**loops, **{types: _corrected(ufunc_key.__name__, loops[types], correct) for types in wrong}}

    return get_ufunc_info


CURES = (Patch("numba.core.cpu:CPUContext.get_ufunc_info", ("self", "ufunc_key"), _with_corrections),)
