"""A subscript or an unpacking inside `try` is evaluated, and can raise, even if its result is not used.

Numba removes it as dead code in a function that is parallel or has had another inlined, and so the handler
never runs.

Before::

    try: pass               # written as: table[key]
    except Exception: return False

After::

    try: table[key]
    except Exception: return False

Outside `try`, Numba still drops an unused step, and so its error.

To avoid it: Use the result, or test with `in`.
"""

from contextvars import ContextVar

from numba.core import ir
from numba.core.unsafe.eh import exception_check

from kshim.core import journal
from kshim.ir.hints import Block, CallTable, Expr, Func
from kshim.rules.wrapping import around, holding

ID = "keep-guarded-steps"
GROUP = "miscompilation"
_MAY_RAISE = ("getitem", "static_getitem", "exhaust_iter")
_is_guarded: ContextVar[bool] = ContextVar("is_guarded", default=False)


def _noting_try(block: Block, *args: object, original: Func, **kwargs: object) -> bool:
    values = (each.value for each in block.body if type(each) is ir.Assign)
    with holding(_is_guarded, any(type(v) is ir.Global and v.value is exception_check for v in values)):
        return original(block, *args, **kwargs)


def _keeping(rhs: Expr, lives: set[str], call_table: CallTable, *, original: Func) -> bool:
    is_removable = original(rhs, lives, call_table)
    if not (is_removable and _is_guarded.get() and getattr(rhs, "op", None) in _MAY_RAISE):
        return is_removable
    journal.fired(ID, f"line {rhs.loc.line}", at=rhs.loc)
    return False


CURES = (
    around("numba.core.ir_utils:remove_dead_block", _noting_try, ("block", "lives")),
    around("numba.core.ir_utils:has_no_side_effect", _keeping),
)
