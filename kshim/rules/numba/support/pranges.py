"""Find a `prange` loop in a function that is not parallel yet."""

from dataclasses import dataclass
from typing import Any

from numba import pndindex, prange
from numba.core import ir
from numba.core.ir_utils import get_definition, guard
from numba.parfors.parfor import internal_prange

from kshim.ir.hints import Block, FlowGraph, FuncIR
from kshim.ir.numba.callees import is_call_of, value_of


@dataclass(frozen=True)
class ParallelLoop:
    """A loop that Numba will convert. Within another such loop, it runs in order."""

    loop: Any
    function: Any
    """`prange`, `pndindex`, or the `internal_prange` of a loop that fills a list."""
    entry: Any
    statement: Any
    """The call of that function, in the block `entry`."""


def parallel_loops(func_ir: FuncIR, cfg: FlowGraph) -> list[ParallelLoop]:
    """Outer ones first. Numba leaves alone a loop that has a second way out, such as `assert` or `break`."""
    found = []
    for loop in sorted(cfg.loops().values(), key=lambda each: -len(each.body)):
        if len(loop.entries) == len(loop.exits) == 1:
            entry = func_ir.blocks[min(loop.entries)]
            found += [
                ParallelLoop(loop, value_of(func_ir, s.value.func), entry, s)
                for s in entry.find_insts(ir.Assign)
                if is_call_of(func_ir, s.value, prange, pndindex, internal_prange)
            ][:1]
    return found


def nest_of(outer: ParallelLoop, loops: list[ParallelLoop]) -> list[ParallelLoop]:
    """The loop, followed by those within it."""
    return [each for each in loops if each.loop.header in outer.loop.body]


def prange_of(func_ir: FuncIR, header: Block) -> Any:
    """The call of `prange` that a loop with this first block goes through, or None."""
    for step in header.find_exprs("iternext"):
        iterator = guard(get_definition, func_ir, step.value)
        is_made = getattr(iterator, "op", "") == "getiter"
        call: Any = guard(get_definition, func_ir, iterator.value) if is_made else None
        if getattr(call, "op", "") == "call" and value_of(func_ir, call.func) is prange:
            return call
    return None
