"""An inner function gets its keyword arguments, and each parameter its own default.

Numba inlines an inner function with the positional arguments followed by all the defaults. So it ignores
keywords, and an argument in place of one default shifts the others.

Before::

    def line(x, slope=1, offset=0): return slope * x + offset
    line(x, 3), line(x, offset=3)       # 3 * x + 1, and x

After::

    def line(x, slope=1, offset=0): return slope * x + offset
    line(x, 3), line(x, offset=3)       # 3 * x, and x + 3

A default that is a list or an array is still made anew for each call.

To avoid it: Pass every argument of an inner function by position.
"""

from types import FunctionType
from typing import Any

from numba.core import ir

from kshim.core import journal
from kshim.ir.hints import Expr, Func
from kshim.rules.wrapping import around

ID = "bound-inner-arguments"
GROUP = "miscompilation"


def _bound(code: Any, call: Expr, defaults: list[Expr]) -> list[Any] | None:
    """None for a call that Python would refuse."""
    names, keywords = code.co_varnames[: code.co_argcount], dict(call.kws)
    left = names[len(call.args) :]
    values = dict(zip(reversed(names), reversed(defaults), strict=False)) | keywords
    is_valid = len(call.args) <= len(names) and keywords.keys() <= set(left) <= values.keys()
    return [*call.args, *(values[name] for name in left)] if is_valid else None


def _get_callee_args(call_expr: Expr, callee: Any, *more: object, original: Func) -> object:
    found = original(call_expr, callee, *more)
    if isinstance(callee, FunctionType) or call_expr.op != "call":
        return found
    code = callee.code if isinstance(callee, ir.Expr) else callee.__code__
    bound = _bound(code, call_expr, found[len(call_expr.args) :])
    if bound is None or list(map(id, bound)) == list(map(id, found[: len(bound)])):
        return found
    journal.fired(ID, code.co_name, at=call_expr.loc)
    return bound


CURES = (around("numba.core.inline_closurecall:_get_callee_args", _get_callee_args),)
