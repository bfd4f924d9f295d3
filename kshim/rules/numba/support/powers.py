"""The power of two integers, with no detour through a float."""

from numba.core import cgutils, types

from kshim.ir.hints import Builder, Value
from kshim.rules.numba.support.lowerings import Call


def exact_power(call: Call) -> Value:
    """It wraps round as a product does. Negative exponents still run Numba's code."""
    builder, (base_kind, exponent_kind) = call.builder, map(types.unliteral, call.signature.args)
    base = call.context.cast(builder, call.args[0], base_kind, call.signature.return_type)
    exponent = call.args[1]
    result = cgutils.alloca_once_value(builder, base.type(1))
    if not exponent_kind.signed:
        _square_and_multiply(builder, result, base, exponent)
        return builder.load(result)
    with builder.if_else(cgutils.is_neg_int(builder, exponent), likely=False) as (negative, otherwise):
        with negative:
            builder.store(call.own(), result)
        with otherwise:
            _square_and_multiply(builder, result, base, exponent)
    return builder.load(result)


def _square_and_multiply(builder: Builder, result: Value, base: Value, exponent: Value) -> None:
    square, rest = (cgutils.alloca_once_value(builder, each) for each in (base, exponent))
    test, step, done = (builder.append_basic_block(f"power.{name}") for name in ("test", "step", "done"))
    builder.branch(test)
    builder.position_at_end(test)
    bits = builder.load(rest)
    builder.cbranch(cgutils.is_not_null(builder, bits), step, done)
    builder.position_at_end(step)
    product, factor = builder.load(result), builder.load(square)
    is_odd = builder.trunc(bits, cgutils.bool_t)
    builder.store(builder.select(is_odd, builder.mul(product, factor), product), result)
    builder.store(builder.mul(factor, factor), square)
    builder.store(builder.lshr(bits, bits.type(1)), rest)
    builder.branch(test)
    builder.position_at_end(done)
