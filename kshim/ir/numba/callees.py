"""Find statements in Numba IR, and the Python function that a call names. This loads no analysis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard

from kshim.ir.hints import Block, Expr, FuncIR, Stmt, Var


def statements_of(func_ir: FuncIR) -> list[Stmt]:
    """Those of the function's own blocks. `code.walk` also looks into parallel loops."""
    return [statement for block in func_ir.blocks.values() for statement in block.body]


def op_of(statement: Stmt) -> str | None:
    """The operation that an assignment makes, such as "call"."""
    return getattr(statement.value, "op", None) if isinstance(statement, ir.Assign) else None


def readers_in(statements: Iterable[Stmt]) -> defaultdict[str, list[Any]]:
    """For each variable, the statements that read it. One that reads it twice is there twice."""
    readers = defaultdict(list)
    for statement in statements:
        read = statement.list_vars()
        if isinstance(statement, ir.Assign):
            read.remove(statement.target)
        for variable in read:
            readers[variable.name].append(statement)
    return readers


def value_of(func_ir: FuncIR, variable: Var) -> Any:
    """The global, closure value or module attribute that a variable holds, or None."""
    definition = guard(get_definition, func_ir, variable)
    if isinstance(definition, ir.Global | ir.FreeVar):
        return definition.value
    if isinstance(definition, ir.Expr) and definition.op == "getattr":
        owner = value_of(func_ir, definition.value)
        return vars(owner).get(definition.attr) if isinstance(owner, type(ir)) else None
    return None


def is_call_of(func_ir: FuncIR, value: Expr | None, *functions: Any) -> bool:
    if not (isinstance(value, ir.Expr) and value.op == "call"):
        return False
    callee = value_of(func_ir, value.func)
    return any(callee is function for function in functions)


def calls_to(func_ir: FuncIR, function: Any) -> Iterator[tuple[Any, Any]]:
    """The block and the assignment of each call of `function`."""
    for block in func_ir.blocks.values():
        for statement in list(block.find_insts(ir.Assign)):
            if is_call_of(func_ir, statement.value, function):
                yield block, statement


def position(statements: Iterable[Stmt], statement: Stmt) -> int:
    """`list.index` would not do, since Numba's `==` on statements compares their contents."""
    return next(at for at, other in enumerate(statements) if other is statement)


def define_before(func_ir: FuncIR, block: Block, statement: Stmt, value: Expr) -> Var:
    """A new variable that holds `value`, in a function that is not yet typed."""
    # An `Emitter` numbers its variables by another count, so the two must not share a name.
    target = block.scope.redefine("$kshim_untyped", statement.loc)
    block.body.insert(position(block.body, statement), ir.Assign(value, target, statement.loc))
    func_ir._definitions[target.name] = [value]
    return target
