"""Under NumPy's error model, a complex number divided by zero is infinite or NaN.

Numba raises `ZeroDivisionError` whatever the model. A `cfunc` then returns with its result unwritten.

Before::

    (1 + 1j) / 0j   # ZeroDivisionError

After::

    (1 + 1j) / 0j   # inf + infj

It applies to a function that sets `error_model="numpy"` itself, to the kernel of a ufunc, and to an
expression of arrays. A helper that only inherits the model still raises, since its other callers may rely
on that. So does a division of numbers in an inlined helper, and one within `try`.

To avoid it: Divide with `np.divide`.
"""

import operator
from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Expr, Func, Lower, Type
from kshim.rules.numba.support.float_bits import Bits
from kshim.rules.numba.support.inlined import is_own
from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.wrapping import around, holding

ID = "complex-zero-division"
GROUP = "conformance"
_undecided: ContextVar[object] = ContextVar("undecided", default=None)
"""The function that is being compiled, if it names no error model."""


def _compile(self: Any, args: Any, return_type: Any, *, original: Func) -> object:
    with holding(_undecided, None if self.targetoptions.get("error_model") == "numpy" else self.py_func):
        return original(self, args, return_type)


def _is_asked_for(lower: Lower, division: Expr) -> bool:
    function = lower.func_ir.func_id
    if lower.context.error_model.raise_on_fp_zero_division or getattr(lower.builder, "_in_try_block", 0):
        return False
    # The body of a parallel loop always has NumPy's model.
    if "parfor_gufunc" in function.func_name:
        return not _undecided.get()
    return function.func is not _undecided.get() and is_own(lower.func_ir, division.loc)


def _lower_binop(self: Lower, resty: Type, expr: Expr, op: Any, *, original: Func) -> object:
    is_division = op is operator.truediv or op is operator.itruediv
    if not (is_division and isinstance(resty, types.Complex) and _is_asked_for(self, expr)):
        return original(self, resty, expr, op)
    kinds, builder = [self.typeof(each.name) for each in (expr.lhs, expr.rhs)], self.builder
    if not all(isinstance(plain_type(kind), types.Number | types.Boolean) for kind in kinds):
        return original(self, resty, expr, op)
    journal.fired(ID, at=expr.loc)
    top, bottom = (
        cgutils.unpack_tuple(builder, self.context.cast(builder, self.loadvar(each.name), kind, resty), 2)
        for each, kind in zip((expr.lhs, expr.rhs), kinds, strict=True)
    )
    result = cgutils.alloca_once(builder, self.context.get_value_type(resty))
    is_zero = Bits(builder, bottom[0]).is_zero & Bits(builder, bottom[1]).is_zero
    with builder.if_else(is_zero.value, likely=False) as (by_zero, otherwise):
        with by_zero:
            parts = [builder.fdiv(part, part.type(0)) for part in top]
            builder.store(cgutils.make_anonymous_struct(builder, parts), result)
        with otherwise:
            builder.store(original(self, resty, expr, op), result)
    return builder.load(result)


CURES = (
    around("numba.core.dispatcher:_FunctionCompiler._compile_core", _compile),
    around("numba.core.lowering:Lower.lower_binop", _lower_binop),
)
