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

The constant is the one that Numba computed to choose the branch, and the branch is still pruned. A value that
equals 1 or 0, such as True, stays that integer, since its own type could change others. The exceptions are
printing, and a mask for an array argument.

To avoid it: Work the constant out outside the compiled function.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import ir, ir_utils, types

from kshim.core import contract, journal
from kshim.ir.hints import Func, FuncIR, Stmt, Type, Var
from kshim.ir.numba.callees import define_before, is_call_of, readers_in, statements_of
from kshim.rules.numba.support.retyping import operator_of
from kshim.rules.numba.support.uses import value_in
from kshim.rules.wrapping import around

ID = "keep-pruned-values"
GROUP = "miscompilation"
BY_RELEASE = False
_LOGIC = (operator.and_, operator.or_, operator.xor)


def _shows_a_boolean(func_ir: FuncIR, reader: Any, readers: dict[str, list[Stmt]], arrays: set[str]) -> bool:
    """Whether 1 for True is surely wrong here. Elsewhere it may be right, and give a wider type than True."""
    value = value_in(reader)
    if is_call_of(func_ir, value, np.full) or (getattr(value, "op", "") == "binop" and value.fn in _LOGIC):
        return _is_a_mask(reader.target, readers, arrays)
    return isinstance(reader, ir.Print) or is_call_of(func_ir, value, print, str, repr)


def _is_a_mask(mask: Var, readers: dict[str, list[Stmt]], arrays: set[str]) -> bool:
    """Whether it, or its inverse, only indexes arrays."""

    def indexes(statement: Any) -> bool:
        if isinstance(statement, ir.SetItem):
            return statement.index.name == mask.name and statement.target.name in arrays
        if operator_of(value := value_in(statement)) is operator.invert:
            return statement.target.is_temp and _is_a_mask(statement.target, readers, arrays)
        is_read = getattr(value, "op", "") == "getitem"
        return is_read and value.index.name == mask.name and value.value.name in arrays

    return all(map(indexes, readers[mask.name]))


def _restore(func_ir: FuncIR, folded: list[tuple[Any, Any, Any]], arrays: set[str]) -> None:
    """`arrays` names the parameters that are arrays."""
    readers = readers_in(statements_of(func_ir))
    for block, statement, operation in folded:
        # The test of the branch is one.
        if len(readers[statement.target.name]) <= 1:
            continue
        left, right = (
            ir_utils.guard(ir_utils.find_const, func_ir, v) for v in (operation.lhs, operation.rhs)
        )
        constant = statement.value
        # With None on one side, the operation was a test of a type.
        value = bool(constant.value) if left is None or right is None else operation.fn(left, right)
        if (type(value), value) == (type(constant.value), constant.value):
            continue
        name = statement.target.name
        if value != constant.value:
            constant.value = value
        elif chosen := [each for each in readers[name] if _shows_a_boolean(func_ir, each, readers, arrays)]:
            truth = define_before(func_ir, block, statement, ir.Const(value, statement.loc))
            for reader in chosen:
                ir_utils.replace_vars_stmt(reader, {name: truth})
            func_ir._definitions = ir_utils.build_definitions(func_ir.blocks)
        else:
            continue
        contract.put_on_trial(ID)
        journal.fired(ID, f"the expression on line {statement.loc.line} is {value!r}", at=statement.loc)


def _contains(whole: Any, item: Type) -> bool:
    if isinstance(item, types.NoneType) and isinstance(whole, tuple) and any(each is None for each in whole):
        journal.fired(ID, "None is in a constant tuple")
        return True
    return item in whole


def _dead_branch_prune(func_ir: FuncIR, called_args: Sequence[Type], *, original: Func) -> None:
    operations = [
        (block, s, s.value)
        for block in func_ir.blocks.values()
        for s in block.find_insts(ir.Assign)
        if isinstance(s.value, ir.Expr) and s.value.op == "binop"
    ]
    searches = [operation for *_, operation in operations if operation.fn is operator.contains]
    for search in searches:
        search.fn = _contains
    try:
        original(func_ir, called_args)
    finally:
        for search in searches:
            search.fn = operator.contains
    if folded := [each for each in operations if isinstance(each[1].value, ir.Const)]:
        given = zip(func_ir.arg_names, called_args, strict=False)
        _restore(func_ir, folded, {name for name, kind in given if isinstance(kind, types.Array)})


CURES = (
    *(
        around(f"numba.core.{module}:dead_branch_prune", _dead_branch_prune)
        for module in ("analysis", "untyped_passes")
    ),
)
