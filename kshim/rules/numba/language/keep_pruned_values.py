"""A constant expression keeps its value when a branch on it is pruned.

Trigger: a branch tests an operation on two constants, or whether an argument is None, and the result is also
used as a value. Numba replaces the operation by 1 or 0, the number of the branch taken. Where the test looks
for None in a global tuple, Numba even takes the wrong branch.

Before::

    bits = 1                   # written as: bits = FLAGS & 6
    return bits + z

After::

    bits = 6
    return bits + z

The constant is the one that Numba computed to choose the branch, and the branch is still pruned.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import ir, ir_utils, types

from kshim.core import journal
from kshim.core.cures import Patch

RULE = "keep-pruned-values"


def _restore(func_ir: Any, folded: list[tuple[Any, Any]]) -> None:
    used = [var.name for block in func_ir.blocks.values() for s in block.body for var in s.list_vars()]
    for statement, operation in folded:
        # Its assignment and the test of the branch are two mentions.
        if used.count(statement.target.name) <= 2:
            continue
        left, right = (
            ir_utils.guard(ir_utils.find_const, func_ir, v) for v in (operation.lhs, operation.rhs)
        )
        constant = statement.value
        # With None on one side, the operation was a test of a type.
        value = bool(constant.value) if left is None or right is None else operation.fn(left, right)
        if (type(value), value) != (type(constant.value), constant.value):
            constant.value = value
            journal.fired(RULE, f"the expression on line {statement.loc.line} is {value!r}", at=statement.loc)


def _contains(whole: Any, item: Any) -> bool:
    if isinstance(item, types.NoneType) and isinstance(whole, tuple) and any(each is None for each in whole):
        journal.fired(RULE, "None is in a constant tuple")
        return True
    return item in whole


def _wrap(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def dead_branch_prune(func_ir: Any, called_args: Any) -> None:
        assignments = (s for block in func_ir.blocks.values() for s in block.find_insts(ir.Assign))
        operations = [
            (s, s.value) for s in assignments if isinstance(s.value, ir.Expr) and s.value.op == "binop"
        ]
        searches = [operation for _, operation in operations if operation.fn is operator.contains]
        for search in searches:
            search.fn = _contains
        try:
            original(func_ir, called_args)
        finally:
            for search in searches:
                search.fn = operator.contains
        if folded := [pair for pair in operations if isinstance(pair[0].value, ir.Const)]:
            _restore(func_ir, folded)

    return dead_branch_prune


CURES = tuple(
    Patch(f"numba.core.{module}:dead_branch_prune", ("func_ir", "called_args"), _wrap)
    for module in ("analysis", "untyped_passes")
)
