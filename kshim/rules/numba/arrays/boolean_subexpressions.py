"""A sum or product of boolean arrays stays boolean within a longer condition.

Numba merges the expression into one loop over scalars, and for scalars `True + True` is 2 and `~(a * b)`
inverts an integer.

Before::

    ~(a[i] * b[i])              # written as: ~(a * b)

After::

    ~(a[i] * b[i] != 0)

The expression is still one loop. A part that goes on into arithmetic is still a machine integer, 0 or 1. An
expression whose result is a number, such as `(a + b) * 1.5`, is left as Numba documents it.

To avoid it: Combine conditions with `&` and `|`, not with `*` and `+`.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.ir.hints import Expr, Func, Rewriter, Stmt
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "boolean-subexpressions"
GROUP = "miscompilation"
_ARITHMETIC = (operator.add, operator.mul)
_merged = Note[dict[str, Stmt]]("merged")
_users = Note[dict[str, Stmt]]("users")


def _enclosing(rewriter: Rewriter, part: Expr) -> Iterator[Any]:
    """The statements that this part is being merged into, up to that of the whole expression."""
    merged = rewriter.array_assigns
    if _merged.get(rewriter) is not merged:
        # Only the block still has the statements as written: merged ones no longer name their operands.
        written = [s for s in rewriter.crnt_block.find_insts(ir.Assign) if s.target.name in merged]
        _merged[rewriter] = merged
        _users[rewriter] = {v.name: s for s in written for v in s.value.list_vars() if v.is_temp}
    name = next(name for name, statement in merged.items() if statement.value is part)
    while statement := _users[rewriter].get(name):
        yield statement
        name = statement.target.name


def _translate_expr(self: Rewriter, ir_expr: Expr, *, original: Func) -> object:
    def is_boolean(statement: Stmt) -> bool:
        return bool(self.typemap[statement.target.name].dtype == types.boolean)

    tree = original(self, ir_expr)
    if ir_expr.op != "arrayexpr" or ir_expr.ty.dtype != types.boolean or tree[0] not in _ARITHMETIC:
        return tree
    enclosing = _enclosing(self, ir_expr)
    user = next(enclosing)
    # Within a longer sum or product of masks, any number but zero will do for True.
    if (is_boolean(user) and user.value._kws.get("fn") in _ARITHMETIC) or not is_boolean(
        [user, *enclosing][-1]
    ):
        return tree
    journal.fired(ID, f"the expression on line {ir_expr.loc.line}")
    zero = ir.Const(0, ir_expr.loc)
    truth = operator.ne, [tree, zero]
    return truth if is_boolean(user) else (operator.add, [truth, zero])


CURES = (around("numba.np.ufunc.array_exprs:RewriteArrayExprs._translate_expr", _translate_expr),)
