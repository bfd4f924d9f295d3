"""Note a zero divisor while a thread does its share of a loop, and raise when it has finished."""

from numba.core import callconv, cgutils, types
from numba.extending import intrinsic

from kshim.ir.hints import Builder, Context, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.ir.numba.intrinsics import with_effect
from kshim.rules.numba.parallel.parallel_zero_division import SAW_ZERO

_SUCCESS = (callconv.RETCODE_OK.constant, callconv.RETCODE_NONE.constant)


def _raise_if(context: Context, builder: Builder, condition: Value) -> None:
    with builder.if_then(condition, likely=False):
        context.call_conv.return_user_exc(builder, ZeroDivisionError, ("division by zero",))


@with_effect("none")
@intrinsic
def note_divisor(typing_context: Typing, kind: Type) -> Intrinsic:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        function = builder.function
        # In a loop that has stayed serial, the division raises by itself.
        if not context.error_model.raise_on_fp_zero_division:
            is_zero = cgutils.is_scalar_zero(builder, args[0])
            if getattr(builder, "_in_try_block", None):
                _raise_if(context, builder, is_zero)
            else:
                flag = SAW_ZERO.ensure(function, lambda: cgutils.alloca_once(builder, cgutils.bool_t))
                builder.store(builder.or_(builder.load(flag), is_zero), flag)
        return context.get_dummy_value()

    return types.none(kind), generate


def raise_before_returns(context: Context, builder: Builder) -> None:
    for block in list(builder.function.blocks):
        end = block.terminator
        if end.opname == "ret" and getattr(end.return_value, "constant", None) in _SUCCESS:
            builder.position_at_end(block)
            builder.remove(end)
            _raise_if(context, builder, builder.load(SAW_ZERO[builder.function]))
            builder.ret(end.return_value)
