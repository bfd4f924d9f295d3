"""A draw from `np.random` advances the generator, even if its result is not used.

When Numba removes dead code, as it does under `parallel=True` and after inlining, it removes such a draw. All
later numbers then come earlier than they do in NumPy, or in the same function without that option.

Before::

    np.random.seed(0)
    return np.random.rand()         # the draw before this one was removed

After::

    np.random.seed(0)
    np.random.rand()
    return np.random.rand()

To avoid it: Use the result of each draw, or leave out `parallel=True`.
"""

from numba.core import ir_utils

from kshim.core import journal
from kshim.ir.hints import CallTable, Expr, Func
from kshim.rules.wrapping import around

ID = "keep-random-draws"
GROUP = "miscompilation"


def _has_no_side_effect(rhs: Expr, lives: set[str], call_table: CallTable, *, original: Func) -> bool:
    is_removable = original(rhs, lives, call_table)
    if not is_removable or getattr(rhs, "op", None) != "call":
        return is_removable
    if not ir_utils.remove_dead_random_call(rhs, lives, call_table.get(rhs.func.name, [])):
        return True
    journal.fired(ID, f"the draw on line {rhs.loc.line}", at=rhs.loc)
    return False


CURES = (around("numba.core.ir_utils:has_no_side_effect", _has_no_side_effect),)
