"""Find the loops that Numba has made parallel for filling a list, though one turn depends on another."""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import analysis, ir
from numba.parfors.parfor import internal_prange

from kshim.ir.numba import effects
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.callees import readers_in
from kshim.ir.numba.code import Code, expression
from kshim.rules.numba.support import serial_loops
from kshim.rules.numba.support.pranges import prange_of

_REDUCTIONS: dict[Any, Any] = {
    **dict.fromkeys((operator.add, operator.iadd, operator.isub), operator.add),
    **dict.fromkeys((operator.mul, operator.imul), operator.mul),
}


def _steps_of_reduction(code: Code, inside: list[Any], name: str) -> list[Any] | None:
    """The statements that update a variable, if the loop only reduces into it and never looks at it."""
    readers = readers_in(inside)
    names, steps, operations = [name], [], set()
    for each in names:
        for statement in readers[each]:
            if not isinstance(statement, ir.Assign):
                return None
            if call := expression(statement, "call"):
                function = code.global_value(call.func.name)
                operations.add(function if function in (min, max) and len(call.args) == 2 else None)
            elif not isinstance(statement.value, ir.Var):
                step = expression(statement, "binop", "inplace_binop")
                is_left = step and (step.op == "binop" or step.lhs.name == each)
                operations.add(_REDUCTIONS.get(step.fn) if is_left else None)
            steps.append(statement)
            names += [statement.target.name] * (statement.target.name not in names)
    assigned = [s for s in inside if isinstance(s, ir.Assign) and s.target.name in names]
    # A step that reads the running value twice is in the list twice.
    is_pure = (
        len(operations) == 1
        and None not in operations
        and sorted(map(id, steps)) == sorted(map(id, assigned))
    )
    return steps if is_pure else None


def _is_own_place(code: Code, index: str | None, counters: set[str]) -> bool:
    """Whether a subscript begins with the loop's index."""
    parts = expression(code.definition(index), "build_tuple") if index else None
    return index is not None and code.origin(parts.items[0].name if parts else index) in counters


def _turns_depend(aliases: Aliases, loop: Any, carried: set[str]) -> bool:
    code = aliases.code
    inside = [statement for label in sorted(loop.body) for statement in code.blocks[label].body]
    harmless = {id(s) for s in inside if "kshim_is_append" in vars(s)}
    for name in carried:
        steps = _steps_of_reduction(code, inside, name)
        if steps is None:
            return True
        harmless.update(map(id, steps))
    own = {aliases.made_by.get(id(statement)) for statement in inside}
    counters = {s.target.name for s in code.blocks[loop.header].body if expression(s, "pair_first")}
    touches = dict.fromkeys(effects.touches(code, (s for s in inside if id(s) not in harmless)))
    writes = [t for t in touches if t.write and (aliases.reach if t.deep else aliases.sites)(t.name) - own]
    stray = [t for t in touches if not (code.is_array(t.name) and _is_own_place(code, t.index, counters))]
    return any(effects.overlap(aliases, one, other) is not Overlap.NONE for one in writes for other in stray)


def keep_dependent_loops_serial(state: Any) -> Iterator[Any]:
    """Gives the place of each."""
    func_ir, blocks = state.func_ir, state.func_ir.blocks
    cfg, usedefs = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
    live = analysis.compute_live_map(cfg, blocks, usedefs.usemap, usedefs.defmap)
    aliases = Aliases(Code(blocks, state.typemap))
    for loop in cfg.loops().values():
        call = prange_of(func_ir, blocks[loop.header], internal_prange)
        carried = live[loop.header] & {name for label in loop.body for name in usedefs.defmap[label]}
        if call and _turns_depend(aliases, loop, carried):
            function = aliases.code.definition(call.func.name)
            function.value.name, function.value.value = "range", range
            for name in {function.target.name, call.func.name}:
                del state.typemap[name]
                state.typemap[name] = state.typingctx.resolve_value_type(range)
            serial_loops.note(func_ir)
            serial_loops.keep_division(blocks[label] for label in loop.body)
            yield call.loc
