"""The compiled functions that a cured stencil calls on its indices."""

import sys
from typing import Any

from numba import njit
from numba.core import ir, types

from kshim.ir.hints import Blocks, Type, TypeMap
from kshim.ir.numba.code import expression

# What Numba stores in a slice for a bound that is left out.
_LAST, _FIRST = sys.maxsize, -sys.maxsize - 1


@njit
def _shifted(part: Any, cell: int) -> slice:
    return slice(part.start + cell, _LAST if part.stop == _LAST else max(part.stop + cell, 0))


@njit
def _shifted_with_step(part: Any, cell: int) -> slice:
    start = cell if part.start == _LAST else part.start + cell
    stop = part.stop if part.stop in (_FIRST, _LAST) else part.stop + cell
    # A stop before the first item must not count from the end.
    return slice(start, _FIRST if stop < 0 else stop, part.step)


def shifter(kind: Type) -> Any:
    """A slice without a step keeps its type, since that keeps the view contiguous."""
    return _shifted_with_step if kind.has_step else _shifted


def has_open_slice(blocks: Blocks, typemap: TypeMap) -> bool:
    for statement in (each for block in blocks.values() for each in block.find_insts(ir.Assign)):
        if isinstance(typemap.get(statement.target.name), types.SliceType):
            if call := expression(statement, "call"):
                if any(typemap[stop.name] == types.none for stop in call.args[1:2]):
                    return True
            elif isinstance(part := getattr(statement.value, "value", None), slice) and part.stop is None:
                return True
    return False


@njit
def not_negative(end: int) -> int:
    return max(end, 0)
