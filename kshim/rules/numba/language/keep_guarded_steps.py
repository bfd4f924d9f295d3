"""A subscript or an unpacking inside `try` is carried out, even if its result is not used.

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

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from numba.core import ir
from numba.core.unsafe.eh import exception_check

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding

ID = "keep-guarded-steps"
GROUP = "miscompilation"
BY_RELEASE = True
_MAY_RAISE = ("getitem", "static_getitem", "exhaust_iter")
_is_guarded: ContextVar[bool] = ContextVar("is_guarded", default=False)


def _noting_try(original: Callable[..., bool]) -> Callable[..., bool]:
    def remove_dead_block(block: Any, *args: Any, **kwargs: Any) -> bool:
        values = (each.value for each in block.body if type(each) is ir.Assign)
        with holding(_is_guarded, any(type(v) is ir.Global and v.value is exception_check for v in values)):
            return original(block, *args, **kwargs)

    return remove_dead_block


def _keeping(original: Callable[[Any, Any, Any], bool]) -> Callable[[Any, Any, Any], bool]:
    def has_no_side_effect(rhs: Any, lives: Any, call_table: Any) -> bool:
        is_removable = original(rhs, lives, call_table)
        if not (is_removable and _is_guarded.get() and getattr(rhs, "op", None) in _MAY_RAISE):
            return is_removable
        journal.fired(ID, f"line {rhs.loc.line}", at=rhs.loc)
        return False

    return has_no_side_effect


CURES = (
    Patch("numba.core.ir_utils:remove_dead_block", ("block", "lives"), _noting_try),
    Patch("numba.core.ir_utils:has_no_side_effect", ("rhs", "lives", "call_table"), _keeping),
)
