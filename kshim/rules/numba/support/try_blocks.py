"""The statements with which Numba IR marks a `try` block, and asks whether a step has failed."""

from typing import Any

from numba.core import ir
from numba.core.unsafe import eh

from kshim.ir.hints import Block, FuncIR, Stmt
from kshim.ir.notes import Note

_FUNCTIONS = (eh.mark_try_block, eh.end_try_block, eh.exception_check)
KEEPS_ARGUMENTS = Note[bool]("keeps_arguments")
"""On the location of a guarded `raise`: whether its exception is passed on, and so needs its arguments."""


def is_call(statement: Stmt) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "call"


def intrinsics_of(block: Block) -> dict[int, Any]:
    """For the statements that load or call one of Numba's functions for `try`, that function, by `id`."""
    names, found = {}, {}
    for statement in block.find_insts(ir.Assign):
        value = statement.value
        if isinstance(value, ir.Global) and any(value.value is function for function in _FUNCTIONS):
            names[statement.target.name] = found[id(statement)] = value.value
        elif is_call(statement) and value.func.name in names:
            found[id(statement)] = names[value.func.name]
    return found


def handler_of(block: Block) -> int | None:
    """Where a guarded block goes if it has failed."""
    is_checked = eh.exception_check in intrinsics_of(block).values()
    return getattr(block.terminator, "truebr", None) if is_checked else None


def can_raise(statement: Stmt) -> bool:
    is_operation = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)
    return is_operation or isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr | ir.DelItem)


def calling(function: Any, func_ir: FuncIR, block: Block, name: str = "$try_result") -> list[Any]:
    """The two statements of a call without arguments. The result's variable is named after `name`."""
    callee, result = (block.scope.redefine(each, block.loc) for each in ("$try_step", name))
    values = ir.Global(function.__name__, function, block.loc), ir.Expr.call(callee, (), (), block.loc)
    func_ir._definitions.update({callee.name: [values[0]], result.name: [values[1]]})
    return [ir.Assign(values[0], callee, block.loc), ir.Assign(values[1], result, block.loc)]
