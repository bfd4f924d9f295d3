"""Find the loops that Numba has made parallel for filling a list, though one turn depends on another."""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import analysis, ir, types
from numba.parfors.parfor import internal_prange

from kshim.ir.graphs import reached
from kshim.ir.hints import State, Stmt
from kshim.ir.numba import effects
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.callees import readers_in
from kshim.ir.numba.code import expression
from kshim.ir.numba.reading import read_code
from kshim.rules.numba.language.safe_list_to_array import IS_APPEND
from kshim.rules.numba.support import pranges, serial_loops
from kshim.rules.numba.support.arguments import is_inexact

_REDUCTIONS: dict[Any, Any] = {
    **dict.fromkeys((operator.add, operator.sub), operator.add),
    **dict.fromkeys((operator.mul, operator.truediv), operator.mul),
}


class _Turn:
    """The body of one loop."""

    def __init__(self, aliases: Aliases, loop: Any) -> None:
        self._aliases, self._code = aliases, aliases.code
        self._inside = [s for label in sorted(loop.body) for s in self._code.blocks[label].body]
        self._body = read_code({label: self._code.blocks[label] for label in loop.body}, self._code.typemap)
        self._readers = readers_in(self._inside)
        header = self._code.blocks[loop.header].body
        self._counters = {s.target.name for s in header if expression(s, "pair_first")}
        self.steps: set[int] = set()
        """The statements, by `id`, that hand a variable on to the next turn."""

    def misuses_of(self, name: str) -> list[Any]:
        """The statements that do more with a variable of the last turn than reduce into it."""
        readers, definitions = self._readers, self._body.definitions
        derived = reached([name], lambda n: (s.target.name for s in readers[n] if isinstance(s, ir.Assign)))
        feeding = reached([name], lambda n: {v.name for s in definitions[n] for v in s.list_vars()} & derived)
        steps = [s for each in feeding for s in definitions[each]]
        own = set(map(id, steps))
        self.steps |= own
        found = [s for each in derived for s in readers[each] if id(s) not in own and not _is_copy(s)]
        found += [s for s in steps if len(_read_by(s, feeding)) != 1]
        computing = [s for s in steps if _read_by(s, feeding) and not _is_copy(s)]
        operations = {self._operation(s, feeding) for s in computing}
        return found if len(operations) == 1 and None not in operations else found + (computing or steps)

    def is_summed(self, name: str) -> bool:
        """Whether it is a float, and the next turn's is computed from this turn's."""
        is_stepped = any(id(s) in self.steps for s in self._readers[name])
        return is_stepped and is_inexact(self._code.type(name))

    def _operation(self, statement: Stmt, running: set[str]) -> Any:
        if call := expression(statement, "call"):
            function = self._code.global_value(call.func.name)
            return function if function in (min, max) and len(call.args) == 2 else None
        if not (step := expression(statement, "binop", "inplace_binop")):
            return None
        may_swap = step.fn in (operator.add, operator.mul)
        function = step._kws.get("immutable_fn", step.fn)
        return _REDUCTIONS.get(function) if may_swap or step.lhs.name in running else None

    def _own_axis(self, touch: effects.Touch) -> int | None:
        """The axis of an array on which the subscript is the loop's index."""
        code = self._code
        if touch.index is None or not code.is_array(touch.name):
            return None
        whole = expression(code.definition(touch.index), "build_tuple")
        for axis, part in enumerate([each.name for each in whole.items] if whole else [touch.index]):
            if code.origin(part) in self._counters:
                return axis
            if not isinstance(code.type(part), types.Integer | types.SliceType):
                break
        return None

    def may_share_memory(self) -> bool:
        """Whether one turn may write what another touches."""
        aliases = self._aliases
        own = {aliases.made_by.get(id(statement)) for statement in self._inside}
        others = (s for s in self._inside if id(s) not in self.steps or not expression(s, "inplace_binop"))
        touches = effects.touches(self._code, (s for s in others if s not in IS_APPEND))
        axes = {touch: self._own_axis(touch) for touch in touches}
        writes = (t for t in axes if t.write and (aliases.reach if t.deep else aliases.sites)(t.name) - own)

        def may_meet(one: effects.Touch, other: effects.Touch) -> bool:
            overlap = effects.overlap(aliases, one, other)
            if axes[one] is None or axes[other] is None:
                return overlap is not Overlap.NONE
            return overlap is Overlap.SHARED and axes[one] != axes[other]

        return any(may_meet(one, other) for one in writes for other in axes)

    def reads_a_neighbour(self, statements: list[Stmt]) -> bool:
        """Whether these statements store `a[i]`, and load `a[i - 1]` or `a[i + 1]`."""
        code = self._code

        def is_next_door(index: Any) -> bool:
            step = expression(code.definition(index.name), "binop")
            if not (step and step.fn in (operator.add, operator.sub)):
                return False
            distance = getattr(code.type(step.rhs.name), "literal_value", None)
            return distance == 1 and code.origin(step.lhs.name) in self._counters

        stores = (s for s in statements if isinstance(s, ir.SetItem))
        stored = {code.origin(s.target.name) for s in stores if code.origin(s.index.name) in self._counters}
        loads = filter(None, (expression(s, "getitem") for s in statements))
        return any(code.origin(each.value.name) in stored and is_next_door(each.index) for each in loads)


def _is_copy(statement: Stmt) -> bool:
    return isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)


def _read_by(assignment: Any, names: set[str]) -> list[str]:
    value = assignment.value
    read = value.list_vars() if isinstance(value, ir.Expr) else [value] * _is_copy(assignment)
    return [each.name for each in read if each.name in names]


def keep_dependent_loops_serial(state: State) -> Iterator[Any]:
    """Gives the place of each."""
    blocks = state.func_ir.blocks
    cfg, usedefs = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
    live = analysis.compute_live_map(cfg, blocks, usedefs.usemap, usedefs.defmap)
    aliases = Aliases(read_code(blocks, state.typemap))

    def must_be_serial(nest: list[pranges.ParallelLoop]) -> bool:
        loop = nest[0].loop
        turn = _Turn(aliases, loop)
        carried = live[loop.header] & {name for label in loop.body for name in usedefs.defmap[label]}
        misuses = {id(statement) for name in carried for statement in turn.misuses_of(name)}
        if not (misuses or turn.may_share_memory()):
            return False
        ends = [cfg.dominators()[at] for at, _ in cfg.predecessors(loop.header) if at in loop.body]
        always = [s for at in loop.body if all(at in end for end in ends) for s in blocks[at].body]
        if misuses.intersection(map(id, always)) or turn.reads_a_neighbour(always):
            return True
        # The turns may yet be independent, so nothing must show how they are run.
        return not (
            any(map(turn.is_summed, carried & live[min(loop.exits)]))
            or serial_loops.has_inner_sums(state, nest)
            or any(not expression(s, "call") for s in serial_loops.relying_on_unsigned(state, nest))
        )

    loops, serial = pranges.parallel_loops(state.func_ir, cfg), list[list[pranges.ParallelLoop]]()
    # Numba also takes the turns of an inner loop for independent when it optimises them.
    for outer in (each for each in loops if each.function is internal_prange):
        if not any(outer.loop.header in nest[0].loop.body for nest in serial):
            nest = pranges.nest_of(outer, loops)
            serial += [nest] * must_be_serial(nest)
    for nest in serial:
        serial_loops.run_in_order(state, nest)
        yield nest[0].statement.loc
