"""The corrected loops of real floats."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from kshim.rules.numba.support.lowerings import Call


def _intrinsic(call: Call, name: str, *operands: Any) -> Any:
    kind = operands[0].type
    signature = ir.FunctionType(kind, [kind] * len(operands))
    whole_name = f"llvm.{name}.f{call.signature.args[0].bitwidth}"
    return call.builder.call(
        cgutils.get_or_insert_function(call.builder.module, signature, whole_name), operands
    )


def _floored(call: Call, quotient: Any) -> Any:
    builder, (a, b) = call.builder, call.args
    zero, one = a.type(0), a.type(1)
    # With one rounding, the sign of a - quotient * b is exact. The product is NaN for an infinite divisor.
    rest = _intrinsic(call, "fma", builder.fsub(zero, quotient), b, a)
    rest = builder.select(builder.fcmp_ordered("==", quotient, zero), a, rest)
    is_beyond = builder.or_(
        builder.and_(builder.fcmp_ordered("<", rest, zero), builder.fcmp_ordered(">", b, zero)),
        builder.and_(builder.fcmp_ordered(">", rest, zero), builder.fcmp_ordered("<", b, zero)),
    )
    # Where floats are half a unit apart or more, NumPy rounds too, and Numba's quotient is as good.
    coarse = a.type(2.0 ** (np.finfo(f"float{call.signature.args[0].bitwidth}").nmant - 1))
    is_fine = builder.fcmp_ordered("<", _intrinsic(call, "fabs", quotient), coarse)
    floored = builder.select(builder.and_(is_beyond, is_fine), builder.fsub(quotient, one), quotient)
    # An infinite dividend makes this NaN, as the quotient must then be, unless the divisor is zero.
    excess = builder.select(builder.fcmp_ordered("==", b, zero), zero, builder.fsub(a, a))
    return builder.fsub(floored, excess)


def _with_sign_of_divisor(call: Call, rest: Any) -> Any:
    is_zero = call.builder.fcmp_ordered("==", rest, rest.type(0))
    return call.builder.select(is_zero, _intrinsic(call, "copysign", rest, call.args[1]), rest)


def quotient(call: Call) -> Any:
    return _floored(call, call.own())


def remainder(call: Call) -> Any:
    return _with_sign_of_divisor(call, call.own())


def quotient_and_remainder(call: Call) -> Any:
    whole, rest = cgutils.unpack_tuple(call.builder, call.own(), 2)
    return cgutils.pack_array(call.builder, [_floored(call, whole), _with_sign_of_divisor(call, rest)])


def sign(call: Call) -> Any:
    found = call.own()
    return call.builder.fadd(found, found.type(0))  # -0.0 + 0.0 is 0.0
