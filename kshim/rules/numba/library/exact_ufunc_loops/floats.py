"""The corrected loops of real floats."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from kshim.ir.hints import Value
from kshim.rules.numba.support.float_bits import Bits
from kshim.rules.numba.support.lowerings import Call


def _intrinsic(call: Call, name: str, *operands: Any) -> Value:
    kind = operands[0].type
    signature = ir.FunctionType(kind, [kind] * len(operands))
    whole_name = f"llvm.{name}.f{call.signature.args[0].bitwidth}"
    return call.builder.call(
        cgutils.get_or_insert_function(call.builder.module, signature, whole_name), operands
    )


def _floored(call: Call, quotient: Value) -> Value:
    builder, (a, b) = call.builder, call.args
    dividend, divisor, whole = (Bits(builder, each) for each in (a, b, quotient))
    # Where floats are half a unit apart or more, NumPy rounds too, and Numba's quotient is as good.
    coarse = 2.0 ** (np.finfo(f"float{call.signature.args[0].bitwidth}").nmant - 1)
    is_fine = whole.size < whole.size_of(coarse)
    # With one rounding, the sign of a - quotient * b is exact. An infinite divisor has the quotient zero.
    factors = builder.fneg(whole.or_zero(is_fine)), divisor.or_zero(divisor.is_finite)
    rest = Bits(builder, _intrinsic(call, "fma", *factors, a))
    is_beyond = is_fine & ~rest.is_zero & (rest.has_minus ^ divisor.has_minus)
    floored = builder.select(is_beyond.value, builder.fsub(quotient, a.type(1)), quotient)
    is_undefined = dividend.is_infinite & whole.is_infinite & ~divisor.is_zero
    return builder.select(is_undefined.value, a.type(math.nan), floored)


def _with_sign_of_divisor(call: Call, rest: Any) -> Value:
    is_zero = call.builder.fcmp_ordered("==", rest, rest.type(0))
    return call.builder.select(is_zero, _intrinsic(call, "copysign", rest, call.args[1]), rest)


def quotient(call: Call) -> Value:
    return _floored(call, call.own())


def remainder(call: Call) -> Value:
    return _with_sign_of_divisor(call, call.own())


def quotient_and_remainder(call: Call) -> Value:
    whole, rest = cgutils.unpack_tuple(call.builder, call.own(), 2)
    return cgutils.pack_array(call.builder, [_floored(call, whole), _with_sign_of_divisor(call, rest)])


def sign(call: Call) -> Value:
    found = call.own()
    return call.builder.fadd(found, found.type(0))  # -0.0 + 0.0 is 0.0
