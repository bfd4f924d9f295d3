"""For cures that need a function's types to see a fault, and whose edit then changes those types."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import ir, types
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions

from kshim.core import contract, journal
from kshim.core.cures import Patch
from kshim.ir.numba.callees import define_before

INFERENCE = "numba.core.typed_passes:NopythonTypeInference.run_pass"


def retyping(rule: str, edit: Callable[[Any], bool], on_trial: bool = False) -> Patch:
    """`edit` gets the compiler's state. If it says that it changed the function, types are inferred again.

    An edit that is `on_trial` is withdrawn unless the function still compiles, and has the same result type.
    """

    def wrap(original: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
        def run_pass(self: Any, state: Any) -> bool:
            declared = state.return_type
            changed = original(self, state)
            if (on_trial and not contract.can_start_again()) or not edit(state):
                return changed
            state.func_ir._definitions = build_definitions(state.func_ir.blocks)
            earlier, state.return_type = _result_of(state), declared
            # The edit may call a function that was defined after this compilation began.
            state.typingctx.refresh()
            if not on_trial:
                journal.fired(rule)
                return original(self, state)
            with withdrawn_if_refused(rule):
                changed = original(self, state)
            if _result_of(state) != earlier:
                contract.withdraw(rule, f"its result would no longer be of the type {earlier}")
            journal.fired(rule)
            return changed

        return run_pass

    return Patch(INFERENCE, ("self", "state"), wrap)


@contextmanager
def withdrawn_if_refused(rule: str) -> Iterator[None]:
    """For type inference after an edit that a right program must not notice."""
    try:
        yield
    except TypingError:
        contract.withdraw(rule, "it would no longer compile")
        raise


def _result_of(state: Any) -> Any:
    return types.unliteral(getattr(state.return_type, "yield_type", state.return_type))


def operations(func_ir: Any, *functions: Any) -> Iterator[tuple[Any, Any]]:
    """The block and the assignment of each use of these operators. `+` stands for `+=` too."""
    for block in func_ir.blocks.values():
        for statement in list(block.body):
            if isinstance(statement, ir.Assign) and operator_of(statement.value) in functions:
                yield block, statement


def operator_of(value: Any) -> Any:
    if not isinstance(value, ir.Expr):
        return None
    return value.fn if value.op in ("binop", "unary") else value._kws.get("immutable_fn")


def operands_of(value: Any) -> list[Any]:
    return [value.value] if value.op == "unary" else [value.lhs, value.rhs]


def call_before(func_ir: Any, block: Any, statement: Any, function: Any, arguments: list[Any]) -> Any:
    """A new variable that holds the result of a call."""
    callee = define_before(func_ir, block, statement, ir.Global(function.__name__, function, statement.loc))
    return define_before(func_ir, block, statement, ir.Expr.call(callee, arguments, (), statement.loc))
