"""A sum or product of boolean arrays stays boolean within a longer expression.

Numba merges the expression into one loop over scalars, and for scalars `True + True` is 2 and `~(a * b)`
inverts an integer.

Before::

    (a[i] + b[i]) * x[i]        # written as: (a + b) * x

After::

    (a[i] + b[i] != 0) * x[i]

The expression is still one loop.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def translate_expr(self: Any, ir_expr: Any) -> Any:
        tree = original(self, ir_expr)
        is_boolean = ir_expr.op == "arrayexpr" and ir_expr.ty.dtype == types.boolean
        if not is_boolean or tree[0] not in (operator.add, operator.mul):
            return tree
        journal.fired("boolean-subexpressions", f"the expression on line {ir_expr.loc.line}")
        return operator.ne, [tree, ir.Const(0, ir_expr.loc)]

    return translate_expr


CURES = (Patch("numba.np.ufunc.array_exprs:RewriteArrayExprs._translate_expr", ("self", "ir_expr"), _wrap),)
