"""For rules that make a parallel loop serial: the program must get no warning or error for that."""

import operator
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from numba.core import callconv, ir
from numba.core.errors import NumbaPerformanceWarning

from kshim.core.cures import Patch

_DIVISIONS = {
    getattr(operator, i + name) for name in ("truediv", "floordiv", "mod", "pow") for i in ("", "i")
}


def note(func_ir: Any) -> None:
    """Numba will not warn that the function has no parallel loop. The rule needs the cure `NO_WARNING`."""
    func_ir.kshim_lost_a_loop = True


def keep_division(blocks: Iterable[Any]) -> None:
    """As in a parallel loop, a division by zero gives NumPy's result. The rule needs the cure `DIVISION`."""
    for statement in (each for block in blocks for each in block.find_insts(ir.Assign)):
        if getattr(statement.value, "op", "").endswith("binop") and statement.value.fn in _DIVISIONS:
            statement.value.kshim_divides_as_numpy = True


def _wrap_pass(original: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def run_pass(self: Any, state: Any) -> bool:
        if "kshim_lost_a_loop" not in vars(state.func_ir):
            return original(self, state)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"(?s).*'parallel=True' was specified", NumbaPerformanceWarning)
            return original(self, state)

    return run_pass


def _wrap_operator(original: Callable[..., Any]) -> Callable[..., Any]:
    def lower_binop(self: Any, resty: Any, expr: Any, op: Any) -> Any:
        if "kshim_divides_as_numpy" not in expr._kws:
            return original(self, resty, expr, op)
        context = self.context
        self.context = context.subtarget(error_model=callconv.create_error_model("numpy", context))
        try:
            return original(self, resty, expr, op)
        finally:
            self.context = context

    return lower_binop


NO_WARNING = Patch("numba.core.typed_passes:ParforPass.run_pass", ("self", "state"), _wrap_pass)
DIVISION = Patch("numba.core.lowering:Lower.lower_binop", ("self", "resty", "expr", "op"), _wrap_operator)
