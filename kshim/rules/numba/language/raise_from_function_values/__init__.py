"""An exception in a compiled function that is called as a value reaches the caller.

Numba calls such a function through its C wrapper, which prints the exception and returns zero. From
Numba 0.61 on, it does so only for a function in a global tuple.

Before::

    y = c_wrapper(steps[0])(x)

After::

    status, y = steps[0](x)
    if status.is_error: raise status

A `cfunc` is still called as C calls it, so its exceptions are still printed and dropped. So are those of a
function whose result has another layout than the caller declares. Before Numba 0.61, calling a `cfunc` as a
value costs one more test.

To avoid it: Call the function by its name.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Builder, Context, Expr, Func, Lower, Signature, Type, Value, Values
from kshim.rules.numba.language.raise_from_function_values import entries
from kshim.rules.wrapping import around

ID = "raise-from-function-values"
GROUP = "miscompilation"


def _has_own_field(context: Context, sig: Signature) -> bool:
    """From Numba 0.61 on, a third field holds the function. In a constant, it and the first are unset."""
    return len(context.get_value_type(types.FunctionType(sig)).elements) > 2


def _entering(
    context: Context, builder: Builder, func: Value, sig: Signature, *, original: Func, **options: Any
) -> object:
    address = original(context, builder, func, sig, **options)
    is_of_constant = options.get("failure_mode") == "ignore"
    if sig.is_precise() and not context.aot_mode and (is_of_constant or not _has_own_field(context, sig)):
        with builder.if_then(cgutils.is_not_null(builder, address)):
            entries.enter(context, builder, func, sig, address)
    return address


def _function_behind(lowerer: Lower, value: Value, wrapper: Value, sig: Signature) -> Value:
    context, builder = lowerer.context, lowerer.builder
    if not _has_own_field(context, sig):
        return entries.find(context, builder, wrapper, sig)
    address = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    with builder.if_then(cgutils.is_null(builder, builder.extract_value(value, 0)), likely=False):
        builder.store(entries.find(context, builder, wrapper, sig), address)
    return builder.load(address)


def _call_and_raise(lowerer: Lower, address: Value, sig: Signature, args: Values) -> Any:
    builder, convention = lowerer.builder, lowerer.call_conv
    function = builder.inttoptr(address, convention.get_function_type(sig.return_type, sig.args).as_pointer())
    status, result = convention.call_function(builder, function, sig.return_type, sig.args, args)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


def _calling(self: Lower, fnty: Type, expr: Expr, signature: Signature, *, original: Func) -> object:
    builder, plain_call = self.builder, self.builder.call

    def call(callee: Value, args: Values, *more: Any, **options: Any) -> Value:
        if not (isinstance(callee, ir.LoadInstr) and callee.type == self.context.get_value_type(fnty.ftype)):
            return plain_call(callee, args, *more, **options)
        journal.fired(ID, at=self.loc)
        address = _function_behind(self, self.loadvar(expr.func.name), callee, fnty.signature)
        result = cgutils.alloca_once(builder, callee.type.pointee.return_type)
        with builder.if_else(cgutils.is_null(builder, address)) as (foreign, compiled):
            with foreign:
                builder.store(plain_call(callee, args, *more, **options), result)
            with compiled:
                builder.store(_call_and_raise(self, address, fnty.signature, args), result)
        return builder.load(result)

    builder.call = call
    try:
        return original(self, fnty, expr, signature)
    finally:
        del builder.call


CURES = (
    around("numba.experimental.function_type:lower_get_wrapper_address", _entering),
    around("numba.core.lowering:Lower._lower_call_FunctionType", _calling, ("self", "fnty", "expr")),
)
