"""Whether a list can be built as an array, and what Numba forgets when it does so."""

import operator
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from numba.core import ir, ir_utils
from numba.core.registry import cpu_target

from kshim.ir.graphs import reached
from kshim.ir.hints import Block, FlowGraph, FlowLoop, FuncIR, Stmt, Var
from kshim.ir.notes import Note
from kshim.ir.numba.callees import define_before, is_call_of, position, readers_in, statements_of, value_of
from kshim.ir.numba.code import expression
from kshim.rules.numba.language.safe_list_to_array import IS_APPEND
from kshim.rules.numba.language.safe_list_to_array.dtypes import leave_if_incomplete, numpys_dtype
from kshim.rules.numba.support.retyping import call_before

_variables = Note["_Variables"]("variables")
_NUMBERS = [np.dtype(code).type for code in "?bBhHiIlLqQfdFD"]


class _Variables:
    """What a function does with each variable. One of these serves all its lists."""

    def __init__(self, func_ir: FuncIR) -> None:
        statements = statements_of(func_ir)
        self._readers, self._copies = readers_in(statements), defaultdict(set)
        for statement in (each for each in statements if isinstance(each, ir.Assign)):
            source = statement.value.value if expression(statement, "cast") else statement.value
            if isinstance(source, ir.Var):
                self._copies[source.name].add(statement.target.name)
                self._copies[statement.target.name].add(source.name)

    def note_store(self, store: Stmt, append: Var) -> None:
        """A store has replaced the call of this method. What it stores may be the list of an inner loop."""
        readers = self._readers[store.value.name]
        readers[:] = [
            store if expression(s, "call") and s.value.func.name == append.name else s for s in readers
        ]

    def uses(self, name: str) -> list[Stmt]:
        """The statements that read the list under any name, but for those that only give it another."""
        names = reached([name], self._copies)
        return [
            s
            for each in sorted(names)
            for s in self._readers[each]
            if not (
                isinstance(s, ir.Assign) and s.target.name in names and not expression(s, "inplace_binop")
            )
        ]


class Filled:
    """A list that a loop may fill, and that `conversion` in the block `end` then makes an array of."""

    def __init__(
        self, func_ir: FuncIR, cfg: FlowGraph, loop: FlowLoop, name: str, end: Block, conversion: Stmt
    ) -> None:
        self._func_ir, self._loop, self._end, self._conversion = func_ir, loop, end, conversion
        self._call = expression(conversion, "call")
        self._dtype = list(self._call.args[1:2]) if self._call else []
        self._variables = _variables.ensure(cfg, lambda: _Variables(func_ir))
        self._uses = [each for each in self._variables.uses(name) if each is not conversion]
        self._has_inner_loop = len(cfg.loops().keys() & loop.body) > 1
        self._ways_out = {label for label, _ in cfg.predecessors(next(iter(loop.exits)))}
        self._homes = {
            id(s): func_ir.blocks[label] for label in loop.body for s in func_ir.blocks[label].body
        }
        inside = [s for s in self._uses if id(s) in self._homes and isinstance(s, ir.Assign)]
        self.appends = [s for s in inside if expression(s, "getattr") and s.value.attr == "append"]
        self._lengths = [s for s in inside if is_call_of(func_ir, s.value, len)]

    def objection(self) -> str:
        """Why the list must stay a list."""
        if not self.appends:
            return ""
        # After the loop, the array is as long as the list.
        after = {id(s) for s in self._end.find_insts(ir.Assign) if is_call_of(self._func_ir, s.value, len)}
        if sum(id(each) not in after for each in self._uses) > len(self._lengths) + 1:
            return "it has other uses"
        return "" if self._ways_out == {self._loop.header} else "the loop may be cut short"

    def spell_dtype(self) -> list[Var]:
        """Put the conversion's second argument, if it has one, in a form that Numba takes. Gives that."""
        if not self._dtype:
            return []
        if value_of(self._func_ir, self._dtype[0]) is np.void:  # Numba has no type for it
            leave_if_incomplete(np.dtype(np.void))
        # The overload may have been defined after this compilation began.
        cpu_target.typing_context.refresh()
        self._call.args[1] = call_before(
            self._func_ir, self._end, self._conversion, numpys_dtype, self._dtype
        )
        return [self._call.args[1]]

    def _name_dtype(self) -> bool:
        """Numba heeds `dtype=np.int32` as a keyword. A conversion would keep loops from fusing."""
        if not self._dtype or self._has_inner_loop:
            return False
        definition = partial(ir_utils.guard, ir_utils.get_definition, self._func_ir)
        given, named = definition(self._dtype[0]), value_of(self._func_ir, self._dtype[0])
        if getattr(given, "op", None) != "getattr" or not any(named is each for each in _NUMBERS):
            return False
        # Numba repeats the module's definition before the loop, where it can read no other variable.
        if not isinstance(definition(given.value), ir.Global | ir.FreeVar):
            return False
        self._call.args, self._call.kws = self._call.args[:1], [("dtype", self._dtype.pop())]
        return True

    def build(self, as_numba_does: Callable[[], bool]) -> bool:
        """Says whether there was anything to mend. Numba raises if it declines."""
        func_ir, is_named = self._func_ir, self._name_dtype()
        as_numba_does()
        blocks = (func_ir.blocks[label] for label in self._loop.body)
        stores = [
            (block, s) for block in blocks for s in block.find_insts(ir.SetItem) if id(s) not in self._homes
        ]
        ((home, store),) = stores
        IS_APPEND[store] = True
        self._variables.note_store(store, self.appends[0].target)
        later = set(map(id, home.body[position(home.body, store) :]))
        for statement in self._lengths:
            block = self._homes[id(statement)]
            count = call_before(func_ir, block, statement, np.intp, [store.index])
            added = define_before(
                func_ir, block, statement, ir.Const(int(id(statement) in later), statement.loc)
            )
            statement.value = ir.Expr.binop(operator.add, count, added, statement.loc)
        if dtype := self.spell_dtype():
            given = [self._conversion.value, *dtype]
            self._conversion.value = call_before(func_ir, self._end, self._conversion, np.asarray, given)
        if dtype or self._lengths:
            func_ir._definitions = ir_utils.build_definitions(func_ir.blocks)
        return bool(is_named or dtype or self._lengths)
