"""Which Python function a call in Numba IR names."""

from collections.abc import Iterator
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard


def value_of(func_ir: Any, variable: Any) -> Any:
    """The global, closure value or module attribute that a variable holds, or None."""
    definition = guard(get_definition, func_ir, variable)
    if isinstance(definition, ir.Global | ir.FreeVar):
        return definition.value
    if isinstance(definition, ir.Expr) and definition.op == "getattr":
        owner = value_of(func_ir, definition.value)
        return vars(owner).get(definition.attr) if isinstance(owner, type(ir)) else None
    return None


def calls_to(func_ir: Any, function: Any) -> Iterator[tuple[Any, Any]]:
    """The block and the assignment of each call of `function`."""
    for block in func_ir.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            call = statement.value
            if isinstance(call, ir.Expr) and call.op == "call" and value_of(func_ir, call.func) is function:
                yield block, statement


def define_before(func_ir: Any, block: Any, statement: Any, value: Any) -> Any:
    """A new variable that holds `value`, in a function that is not yet typed."""
    target = block.scope.redefine("$kshim", statement.loc)
    at = next(at for at, other in enumerate(block.body) if other is statement)
    block.body.insert(at, ir.Assign(value, target, statement.loc))
    func_ir._definitions[target.name] = [value]
    return target
