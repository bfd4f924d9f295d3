"""For cures that need a function's types to see a fault, and whose edit then changes those types."""

from collections.abc import Iterator
from typing import Any

from numba.core import ir

from kshim.ir.hints import Block, Expr, FuncIR, Stmt, Var
from kshim.ir.numba.callees import define_before

INFERENCE = "numba.core.typed_passes:NopythonTypeInference"


def operations(func_ir: FuncIR, *functions: Any) -> Iterator[tuple[Any, Any]]:
    """The block and the assignment of each use of these operators. `+` stands for `+=` too."""
    for block in func_ir.blocks.values():
        for statement in list(block.body):
            if isinstance(statement, ir.Assign) and operator_of(statement.value) in functions:
                yield block, statement


def operator_of(value: Expr | None) -> Any:
    if not isinstance(value, ir.Expr):
        return None
    return value.fn if value.op in ("binop", "unary") else value._kws.get("immutable_fn")


def operands_of(value: Expr) -> list[Any]:
    return [value.value] if value.op == "unary" else [value.lhs, value.rhs]


def call_before(func_ir: FuncIR, block: Block, statement: Stmt, function: Any, arguments: list[Var]) -> Var:
    """A new variable that holds the result of a call."""
    callee = define_before(func_ir, block, statement, ir.Global(function.__name__, function, statement.loc))
    return define_before(func_ir, block, statement, ir.Expr.call(callee, arguments, (), statement.loc))
