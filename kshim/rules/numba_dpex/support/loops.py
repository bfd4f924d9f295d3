"""Find the loops that numba-dpex turns into kernels, and add host code ahead of them."""

from __future__ import annotations

from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import mk_unique_var
from numba.core.typing import signature
from numba.parfors.parfor import Parfor

# Fusion is over by then, and each loop's kernel parameters are known.
LAST_PARFOR_PASS = "numba.core.typed_passes:ParforPreLoweringPass"


def device_loops(state: Any) -> list[Any]:
    """The outermost parfors of a function that run on a device; none in a function for the CPU."""
    statements = (statement for block in state.func_ir.blocks.values() for statement in block.body)
    return [
        statement
        for statement in statements
        if isinstance(statement, Parfor)
        and getattr(statement.lowerer, "__module__", "").startswith("numba_dpex")
    ]


def variable(state: Any, loop: Any, name: str, typ: Any) -> Any:
    var = ir.Var(loop.init_block.scope, mk_unique_var(f"${name}"), loop.loc)
    state.typemap[var.name] = typ
    return var


def prepare(state: Any, loop: Any, name: str, typ: Any, value: Any) -> Any:
    """Assign a value on the host just before the loop's launch."""
    var = variable(state, loop, name, typ)
    loop.init_block.body.append(ir.Assign(value, var, loop.loc))
    return var


def prepare_size(state: Any, loop: Any, name: str, value: Any) -> Any:
    """The same for a loop bound of any integer type, as a signed number."""
    is_node = isinstance(value, ir.Var | ir.Expr)
    return prepare(state, loop, name, types.intp, value if is_node else ir.Const(value, loop.loc))


def binop(state: Any, function: Any, left: Any, right: Any) -> Any:
    expression = ir.Expr.binop(function, left, right, left.loc)
    state.calltypes[expression] = signature(types.intp, types.intp, types.intp)
    return expression


def prepare_call(state: Any, loop: Any, name: str, function: Any, *args: Any) -> Any:
    """Call a function on the host just before the loop's launch."""
    # An intrinsic defined since this compilation began is not known to the typing context yet.
    state.typingctx.refresh()
    function_type = state.typingctx.resolve_value_type(function)
    callee = prepare(state, loop, f"{name}_function", function_type, ir.Global(name, function, loop.loc))
    call = ir.Expr.call(callee, list(args), (), loop.loc)
    resolved = function_type.get_call_type(state.typingctx, [state.typemap[arg.name] for arg in args], {})
    state.calltypes[call] = resolved
    return prepare(state, loop, name, resolved.return_type, call)


def pass_to_kernel(loop: Any, var: Any) -> None:
    loop.params = type(loop.params)([*loop.params, var.name])
