"""The corrected loops of integers, and of time spans, which are integers too."""

from typing import Any

from numba.core import cgutils
from numba.np import npdatetime

from kshim.ir.hints import Builder, Value
from kshim.rules.numba.support.lowerings import Call


def _safe_divisor(builder: Builder, divisor: Any) -> Value:
    """By 0 or -1 the remainder is 0, as it is by 1, and the processor may trap."""
    one = divisor.type(1)
    return builder.select(builder.icmp_unsigned("<=", builder.add(divisor, one), one), one, divisor)


def _is_beyond(builder: Builder, rest: Value, divisor: Value) -> Value:
    """Whether a truncating division that leaves this remainder has rounded up."""
    has_other_sign = cgutils.is_neg_int(builder, builder.xor(rest, divisor))
    return builder.and_(cgutils.is_not_null(builder, rest), has_other_sign)


def truncated_remainder(call: Call) -> Value:
    a, b = call.args
    return call.builder.srem(a, _safe_divisor(call.builder, b))


def remainder(call: Call) -> Value:
    rest, divisor = truncated_remainder(call), call.args[1]
    return call.builder.select(_is_beyond(call.builder, rest, divisor), call.builder.add(rest, divisor), rest)


def quotient(call: Call) -> Value:
    """Also for `np.divmod`. Division by -1 is negation, which wraps round where a division would trap."""
    builder, (a, b) = call.builder, call.args
    negates = builder.icmp_signed("==", b, b.type(-1))
    return call.own([builder.select(negates, builder.neg(a), a), builder.select(negates, b.type(1), b)])


def _divided_times(call: Call) -> tuple[Any, Any, Any]:
    """Whether the division is defined, the floored quotient, and the remainder in the finer unit."""
    builder = call.builder
    a, b = npdatetime.normalize_timedeltas(call.context, builder, *call.args, *call.signature.args)
    is_defined = builder.and_(npdatetime.are_not_nat(builder, call.args), cgutils.is_not_null(builder, b))
    b = builder.select(is_defined, b, b.type(1))
    whole, rest = builder.sdiv(a, b), builder.srem(a, b)
    is_beyond = _is_beyond(builder, rest, b)
    floored = builder.sub(whole, builder.zext(is_beyond, whole.type))
    return is_defined, floored, builder.select(is_beyond, builder.add(rest, b), rest)


def _of_times(call: Call, at: int, undefined: Value) -> Value:
    """Numba is right, and quicker, if neither is negative. NaT is a negative integer."""
    builder, result = call.builder, cgutils.alloca_once(call.builder, undefined.type)
    with builder.if_else(cgutils.is_neg_int(builder, builder.or_(*call.args))) as (negative, otherwise):
        with negative:
            is_defined, *found = _divided_times(call)
            builder.store(builder.select(is_defined, found[at], undefined), result)
        with otherwise:
            builder.store(call.own(), result)
    return builder.load(result)


def quotient_of_times(call: Call) -> Value:
    return _of_times(call, 0, call.args[0].type(0))


def remainder_of_times(call: Call) -> Value:
    return _of_times(call, 1, npdatetime.NAT)


def _shifted(call: Call, all_out: Any) -> Value:
    count = call.args[1]
    fits = call.builder.icmp_unsigned("<", count, count.type(call.signature.args[0].bitwidth))
    return call.builder.select(fits, call.own(), all_out)


def shifted_left(call: Call) -> Value:
    return _shifted(call, call.args[0].type(0))


def shifted_right(call: Call) -> Value:
    kind, value = call.signature.args[0], call.args[0]
    return _shifted(
        call, call.builder.ashr(value, value.type(kind.bitwidth - 1)) if kind.signed else value.type(0)
    )


def unsigned_sign(call: Call) -> Value:
    return call.builder.zext(cgutils.is_not_null(call.builder, call.args[0]), call.args[0].type)
