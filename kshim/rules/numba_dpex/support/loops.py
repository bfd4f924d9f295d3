"""Find the loops that numba-dpex turns into kernels, and add host code ahead of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from numba.core import types
from numba.parfors.parfor import Parfor

from kshim.ir.hints import State, Var
from kshim.ir.numba.emit import Emitter

# Fusion is over by then, and each loop's kernel parameters are known.
LAST_PARFOR_PASS = "numba.core.typed_passes:ParforPreLoweringPass"


def device_loops(state: State) -> list[Any]:
    """The outermost parfors of a function that run on a device; none in a function for the CPU."""
    statements = (statement for block in state.func_ir.blocks.values() for statement in block.body)
    return [
        statement
        for statement in statements
        if isinstance(statement, Parfor)
        and getattr(statement.lowerer, "__module__", "").startswith("numba_dpex")
    ]


def before_launch(state: State, loop: Parfor) -> Emitter:
    """Writes statements that run on the host, just before the loop."""
    return replace(Emitter.of(state, loop.loop_nests[0].index_variable), body=loop.init_block.body)


@contextmanager
def at_kernel_start(state: State, loop: Parfor) -> Iterator[Emitter]:
    """Writes statements that each work-item runs first."""
    emit = Emitter.of(state, loop.loop_nests[0].index_variable)
    yield emit
    loop.loop_body[min(loop.loop_body)].body[:0] = emit.body


def signed(emit: Emitter, bound: Any) -> Var:
    """A new variable for a loop's bound, which may be a number or a variable of any integer type."""
    return emit.assign(emit.integer(bound), types.intp)


def pass_to_kernel(loop: Parfor, var: Var) -> None:
    loop.params = type(loop.params)([*loop.params, var.name])
