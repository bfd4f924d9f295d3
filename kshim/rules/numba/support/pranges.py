"""Find a `prange` loop in a function that is not parallel yet."""

from typing import Any

from numba import prange
from numba.core.ir_utils import get_definition, guard

from kshim.ir.numba.callees import value_of


def prange_of(func_ir: Any, header: Any, function: Any = prange) -> Any:
    """The call of `prange`, or of its like, that a loop with this first block goes through, or None."""
    for step in header.find_exprs("iternext"):
        iterator = guard(get_definition, func_ir, step.value)
        is_made = getattr(iterator, "op", "") == "getiter"
        call: Any = guard(get_definition, func_ir, iterator.value) if is_made else None
        if getattr(call, "op", "") == "call" and value_of(func_ir, call.func) is function:
            return call
    return None
