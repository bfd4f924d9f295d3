"""Convert a float for a list of integers, and raise if it has a fraction."""

from numba.core import types
from numba.cpython.mathimpl import call_fp_intrinsic
from numba.extending import intrinsic

from kshim.ir.hints import Builder, Context, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.rules.numba.support.lowerings import plain_type


@intrinsic(prefer_literal=True)
def whole(typing_context: Typing, number: Type, items: Type, message: Type) -> Intrinsic | None:
    if not isinstance(message, types.StringLiteral):
        return None
    kind = plain_type(number)

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        floor = call_fp_intrinsic(builder, f"llvm.floor.f{kind.bitwidth}", args[:1])
        with builder.if_then(builder.fcmp_unordered("!=", args[0], floor), likely=False):
            context.call_conv.return_user_exc(builder, ValueError, (message.literal_value,))
        return context.cast(builder, args[0], kind, items.dtype)

    return items.dtype(kind, items, message), generate
