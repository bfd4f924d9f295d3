"""Find the divisions in a `prange` whose operands the interpreter would hold as Python's numbers."""

import operator
from dataclasses import dataclass
from typing import Any

from numba import prange
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.ir_utils import build_definitions

from kshim.ir.hints import Expr, State, Stmt, Var
from kshim.ir.numba import kinds
from kshim.ir.numba.callees import is_call_of, value_of
from kshim.ir.numba.emit import Emitter, insert
from kshim.rules.numba.parallel.parallel_zero_division.flags import note_divisor
from kshim.rules.numba.support.inlined import is_own
from kshim.rules.numba.support.pranges import prange_of
from kshim.rules.numba.support.retyping import operands_of, operator_of

_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_PASSES_ON = ("getitem", "static_getitem", "exhaust_iter", "getiter", "iternext", "pair_first", "cast")
_SIZES = ("shape", "size", "ndim")


@dataclass
class _Numbers:
    func_ir: Any
    typemap: Any
    trusts_arguments: bool

    def are_pythons(self, variables: list[Var]) -> bool:
        waiting, seen = list(variables), set[str]()
        while waiting:
            variable = waiting.pop()
            if isinstance(variable, ir.Var) and variable.name not in seen:
                seen.add(variable.name)
                for value in self.func_ir._definitions[variable.name]:
                    if (sources := self._sources(variable, value)) is None:
                        return False
                    waiting += sources
        return True

    def _sources(self, variable: Var, value: Expr) -> Any:
        """The variables that decide it, or None if the value may be NumPy's."""
        if isinstance(value, ir.Var):
            return [value]
        if isinstance(value, ir.Arg):
            return (
                []
                if self.trusts_arguments and isinstance(self.typemap[variable.name], types.Integer)
                else None
            )
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return [] if type(value.value) in (int, float) else None
        op = getattr(value, "op", None)
        if op == "phi":
            return value.incoming_values
        if op == "build_tuple":
            return value.items
        if op in _PASSES_ON:
            return [value.value]
        if op == "getattr":
            is_size = value.attr in _SIZES and isinstance(self.typemap[value.value.name], types.Array)
            return [] if is_size or type(value_of(self.func_ir, variable)) in (int, float) else None
        if op == "call":
            return self._of_call(value)
        return operands_of(value) if operator_of(value) else None

    def _of_call(self, call: Expr) -> Any:
        if is_call_of(self.func_ir, call, abs, min, max):
            return call.args if call.args and not call.vararg else None
        converts = is_call_of(self.func_ir, call, int, float, len, range, prange)
        return [] if converts or kinds.package_of(value_of(self.func_ir, call.func)) == "math" else None


def _is_watched(state: State, statement: Stmt) -> bool:
    division, typemap = statement.value, state.typemap
    if operator_of(division) not in _DIVISIONS:
        return False
    operands = operands_of(division)
    if not all(isinstance(typemap[each.name], types.Integer | types.Float) for each in operands):
        return False
    definitions = state.func_ir._definitions[division.rhs.name]
    if all(isinstance(each, ir.Const | ir.Global | ir.FreeVar) and each.value for each in definitions):
        return False
    of_integers = all(isinstance(typemap[each.name], types.Integer) for each in operands)
    is_whole = of_integers and operator_of(division) is not operator.truediv
    return _Numbers(state.func_ir, typemap, is_whole).are_pythons(operands)


def watch(state: State) -> bool:
    func_ir, blocks = state.func_ir, state.func_ir.blocks
    loops = compute_cfg_from_blocks(blocks).loops().values()
    labels = {label for loop in loops if prange_of(func_ir, blocks[loop.header]) for label in loop.body}
    found = [
        (blocks[label], statement)
        for label in sorted(labels)
        for statement in blocks[label].find_insts(ir.Assign)
        if _is_watched(state, statement) and is_own(func_ir, statement.loc)
    ]
    for block, statement in found:
        emitter = Emitter.of(state, statement.target)
        emitter.call(note_divisor, [statement.value.rhs])
        insert(block, statement, before=emitter.body)
    if found:
        func_ir._definitions = build_definitions(blocks)
    return bool(found)
