"""Tests that a library rule makes as the program runs, to tell the inputs that Numba gets wrong."""

from typing import Any

from numba.core import types
from numba.extending import overload

from kshim.ir.hints import Func
from kshim.rules.numba.support.arguments import is_inexact, is_time


def has_nan(values: Any) -> bool:
    """For an array, a number, a time or None. NaT counts as NaN. Only compiled code can call this."""
    raise NotImplementedError


# The caller's `fastmath` must not turn the test into a constant.
@overload(has_nan, jit_options={"fastmath": False}, strict=False)
def _has_nan(values: Any) -> Func | None:
    if not (is_inexact(values) or is_time(values)):
        return lambda values: False
    if not isinstance(values, types.Array):
        return lambda values: values != values

    def in_order(values: Any) -> bool:
        # With no early exit, the loop is vectorised.
        found = False
        for item in values.flat:
            found |= item != item
        return found

    return (lambda values: has_nan(values.T)) if values.layout == "F" else in_order
