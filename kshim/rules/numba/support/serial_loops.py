"""For rules that make a parallel loop serial: the program must get no warning or error for that."""

import warnings
from typing import Any

import numpy as np
from numba import pndindex
from numba.core import callconv, ir, types
from numba.core.errors import NumbaPerformanceWarning
from numba.core.ir_utils import build_definitions

from kshim.ir.hints import Expr, Func, FuncIR, Lower, State, Type
from kshim.ir.notes import Note
from kshim.ir.numba.callees import value_of
from kshim.ir.numba.emit import Emitter, insert
from kshim.rules.numba.support.arguments import is_inexact
from kshim.rules.numba.support.pranges import ParallelLoop
from kshim.rules.wrapping import around

_lost_a_loop = Note[bool]("lost_a_loop")
_divides_as_numpy = Note[bool]("divides_as_numpy")


def note(func_ir: FuncIR) -> None:
    """Numba will not warn that the function has no parallel loop. The rule needs the cure `NO_WARNING`."""
    _lost_a_loop[func_ir] = True


def run_in_order(state: State, nest: list[ParallelLoop]) -> None:
    """Make `range` of a typed loop, and of those within it. The rule needs `NO_WARNING` and `DIVISION`."""
    for each in (each for each in nest if each.function is not pndindex):
        emitter = Emitter.of(state, each.statement.target)
        emitter.call(range, each.statement.value.args)
        each.statement.value = emitter.body.pop().value
        insert(each.entry, each.statement, before=emitter.body)
    # In a parallel loop, a division by zero gives NumPy's result.
    for statement in _assignments(state, nest[0]):
        if getattr(statement.value, "op", "") in ("binop", "inplace_binop", "call"):
            _divides_as_numpy[statement.value] = True
    state.func_ir._definitions = build_definitions(state.func_ir.blocks)
    note(state.func_ir)


def has_inner_sums(state: State, nest: list[ParallelLoop]) -> bool:
    """Whether a turn may add up floats, which Numba splits among threads once the loop round it is serial."""
    typemap = state.typemap

    def may_reduce(call: Expr) -> bool:
        if getattr(call, "op", "") != "call" or isinstance(value_of(state.func_ir, call.func), np.ufunc):
            return False
        function = typemap[call.func.name]
        given = [getattr(function, "this", None), *(typemap[each.name] for each in call.list_vars())]
        # A jitted helper runs in the same way, whatever its caller does.
        return not isinstance(function, types.Dispatcher) and any(isinstance(k, types.Array) for k in given)

    return any(each.function is pndindex for each in nest) or any(
        is_inexact(typemap[s.target.name]) and may_reduce(s.value) for s in _assignments(state, nest[0])
    )


def relying_on_unsigned(state: State, nest: list[ParallelLoop]) -> list[Any]:
    """The assignments that may give something else with the signed index of `range`."""
    from kshim.ir.numba.code import expression
    from kshim.rules.numba.support.index_signs import IndexSign

    found = []
    for each in (each for each in nest if len(each.statement.value.args) == 1):
        inside = [s for label in each.loop.body for s in state.func_ir.blocks[label].body]
        for index in (s for s in state.func_ir.blocks[each.loop.header].body if expression(s, "pair_first")):
            found += IndexSign(index.target.name, inside, state.typemap).relying
    return found


def _assignments(state: State, outer: ParallelLoop) -> list[Any]:
    return [s for label in outer.loop.body for s in state.func_ir.blocks[label].find_insts(ir.Assign)]


def _run_pass(self: Any, state: State, *, original: Func) -> bool:
    if state.func_ir not in _lost_a_loop:
        return original(self, state)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"(?s).*'parallel=True' was specified", NumbaPerformanceWarning)
        return original(self, state)


def _lower_expr(self: Lower, resty: Type, expr: Expr, *, original: Func) -> object:
    if expr not in _divides_as_numpy:
        return original(self, resty, expr)
    context = self.context
    self.context = context.subtarget(error_model=callconv.create_error_model("numpy", context))
    try:
        return original(self, resty, expr)
    finally:
        self.context = context


NO_WARNING = around("numba.core.typed_passes:ParforPass.run_pass", _run_pass)
DIVISION = around("numba.core.lowering:Lower.lower_expr", _lower_expr)
