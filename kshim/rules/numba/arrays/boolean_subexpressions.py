"""A sum or product of boolean arrays stays boolean within a longer condition.

Numba merges the expression into one loop over scalars, and for scalars `True + True` is 2 and `~(a * b)`
inverts an integer.

Before::

    ~(a[i] * b[i])              # written as: ~(a * b)

After::

    ~(a[i] * b[i] != 0)

The expression is still one loop. One whose result is a number, such as `(a + b) * 1.5`, keeps the machine
integers that Numba documents.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.core.cures import Patch


def _is_in_condition(rewriter: Any, part: Any) -> bool:
    """Whether the whole expression that this part is being merged into is boolean."""
    merged = rewriter.array_assigns
    whole = next(statement for statement in merged.values() if statement.value is part).target
    # Only the block still has the statements as written: merged ones no longer name their operands.
    for statement in rewriter.crnt_block.find_insts(ir.Assign):
        is_merged = whole.is_temp and statement.target.name in merged and isinstance(statement.value, ir.Expr)
        if is_merged and whole.name in (var.name for var in statement.value.list_vars()):
            whole = statement.target
    return bool(rewriter.typemap[whole.name].dtype == types.boolean)


def _wrap(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def translate_expr(self: Any, ir_expr: Any) -> Any:
        tree = original(self, ir_expr)
        is_boolean = ir_expr.op == "arrayexpr" and ir_expr.ty.dtype == types.boolean
        if (
            not is_boolean
            or tree[0] not in (operator.add, operator.mul)
            or not _is_in_condition(self, ir_expr)
        ):
            return tree
        journal.fired("boolean-subexpressions", f"the expression on line {ir_expr.loc.line}")
        return operator.ne, [tree, ir.Const(0, ir_expr.loc)]

    return translate_expr


CURES = (Patch("numba.np.ufunc.array_exprs:RewriteArrayExprs._translate_expr", ("self", "ir_expr"), _wrap),)
