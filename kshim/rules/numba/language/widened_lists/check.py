"""Convert a float for a list of integers, and raise if it has a fraction."""

from typing import Any

from numba.core import types
from numba.cpython.mathimpl import call_fp_intrinsic
from numba.extending import intrinsic

from kshim.rules.numba.support.lowerings import plain_type


@intrinsic(prefer_literal=True)
def whole(typing_context: Any, number: Any, items: Any, message: Any) -> Any:
    if not isinstance(message, types.StringLiteral):
        return None
    kind = plain_type(number)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floor = call_fp_intrinsic(builder, f"llvm.floor.f{kind.bitwidth}", args[:1])
        with builder.if_then(builder.fcmp_unordered("!=", args[0], floor), likely=False):
            context.call_conv.return_user_exc(builder, ValueError, (message.literal_value,))
        return context.cast(builder, args[0], kind, items.dtype)

    return items.dtype(kind, items, message), generate
