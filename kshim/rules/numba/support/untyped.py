"""Tell the analyses of a function that is not typed yet which of its arguments may hold users' objects."""

from contextvars import ContextVar
from typing import Any

from kshim.core.cures import Patch
from kshim.ir.hints import Blocks, Func, FuncIR, State
from kshim.rules.wrapping import around, holding

_state: ContextVar[Any] = ContextVar("state", default=None)


def code_of(func_ir: FuncIR, blocks: Blocks) -> Any:
    """An inner function's arguments have no types at all, so each of them may be an object."""
    from kshim.ir.numba import kinds
    from kshim.ir.numba.reading import read_code

    state = _state.get()
    if state is None or state.func_ir is not func_ir or len(state.args or ()) != len(func_ir.arg_names):
        return read_code(blocks)
    given = zip(func_ir.arg_names, state.args, strict=True)
    return read_code(blocks, objects={name for name, kind in given if kinds.holds_objects(kind)})


def _run_pass(self: Any, state: State, *, original: Func) -> bool:
    with holding(_state, state):
        return original(self, state)


def noting_arguments(compiler: str) -> Patch:
    """The patch that `code_of` needs."""
    return around(f"{compiler}.untyped_passes:InlineClosureLikes.run_pass", _run_pass)
