"""A number is in a set only if it equals a member.

Numba first converts the number to the type of the members, and so drops its fraction or its upper bits.

Before::

    1.5 in {1, 2}       # True

After::

    1.5 in {1, 2}       # False

A set argument whose tuples differ in type is still converted to the type of one.

To avoid it: Give the set the type of the numbers that you look for.
"""

import operator
from typing import Any

from numba.core import types
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion

from kshim.core.cures import Override
from kshim.ir.hints import Signature, Type, Value
from kshim.rules.numba.support.lowerings import Call

ID = "exact-set-members"
GROUP = "conformance"
_NUMBERS = types.Integer | types.Float


def _may_change(given: Type, member: Type) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(member, types.BaseTuple):
        return any(map(_may_change, given, member))
    member = types.unliteral(member)  # that of `{1}` is a constant
    if not (isinstance(given, _NUMBERS) and isinstance(member, _NUMBERS | types.Boolean)):
        return False
    return (
        member == types.boolean
        or cpu_target.typing_context.can_convert(types.unliteral(given), member) == Conversion.unsafe
    )


def _is_kept(call: Call, given: Type, member: Type, before: Value, after: Value) -> Value:
    context, builder = call.context, call.builder
    kept = context.get_constant(types.boolean, True)
    if isinstance(given, types.BaseTuple):
        for at, kinds in enumerate(zip(given, member, strict=True)):
            if _may_change(*kinds):
                parts = (builder.extract_value(each, at) for each in (before, after))
                kept = builder.and_(kept, _is_kept(call, *kinds, *parts))
        return kept
    given, member = types.unliteral(given), types.unliteral(member)
    back = context.cast(builder, _in_range(call, member, given, after), member, given)
    if isinstance(given, types.Float):
        return builder.fcmp_ordered("==", back, before)
    if isinstance(member, types.Integer) and given.signed != member.signed:
        signed = before if given.signed else after
        kept = builder.icmp_signed(">=", signed, signed.type(0))
    return builder.and_(kept, builder.icmp_unsigned("==", back, before))


def _in_range(call: Call, given: Type, member: Type, value: Value) -> Any:
    """Zero stands in for a float that the integer type cannot hold, whose conversion is undefined."""
    builder = call.builder
    if isinstance(given, types.BaseTuple):
        for at, kinds in enumerate(zip(given, member, strict=True)):
            value = builder.insert_value(value, _in_range(call, *kinds, builder.extract_value(value, at)), at)
    elif isinstance(given, types.Float) and isinstance(member, types.Integer):
        above = builder.fcmp_ordered(">=", value, value.type(float(member.minval)))
        below = builder.fcmp_ordered("<", value, value.type(float(member.maxval + 1)))
        value = builder.select(builder.and_(above, below), value, value.type(0))
    return value


def _contains(call: Call) -> Value:
    (container, given), (members, value) = call.signature.args, call.args
    member = container.dtype
    converted = call.context.cast(call.builder, _in_range(call, given, member, value), given, member)
    found = call.own([members, converted], types.boolean(container, member))
    return call.builder.and_(found, _is_kept(call, given, member, value, converted))


def _is_lossy(container: Type, given: Type) -> bool:
    return isinstance(container, types.Set) and _may_change(given, container.dtype)


def _takes_the_number(found: Signature, container: Type, given: Type) -> Any:
    return found.replace(args=(found.args[0], given)) if _is_lossy(container, given) else None


CURES = (
    Override(operator.contains, _takes_the_number, "typing"),
    Override(
        operator.contains, lambda signature: _contains if _is_lossy(*signature.args) else None, "lowering"
    ),
)
