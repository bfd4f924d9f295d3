"""Give an operation that will be put off the operands that it has now."""

import operator

from numba.core import ir, ir_utils

from kshim.core import journal
from kshim.ir.hints import Block, State, Stmt
from kshim.ir.numba import effects
from kshim.ir.numba.aliasing import Aliases, Overlap, sources
from kshim.ir.numba.code import Code
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.reading import read_code
from kshim.memory.generated import on_host
from kshim.rules.numba.dataflow.timely_array_expressions import ID, PRESERVED
from kshim.rules.numba.support import snapshots


def analyse(state: State) -> Aliases:
    return Aliases(read_code(state.func_ir.blocks, state.typemap))


def preserve(
    state: State, aliases: Aliases, block: Block, operations: dict[str, Stmt], gaps: dict[str, list[Stmt]]
) -> None:
    code = aliases.code
    edits = []
    for name, gap in gaps.items():
        writes = [touch for touch in effects.touches(code, gap) if touch.write]
        assigned = {statement.target.name for statement in gap if isinstance(statement, ir.Assign)}
        for operand in {var.name: var for var in operations[name].value.list_vars()}.values():
            if operand.is_temp and operand.name in operations:
                continue
            read = effects.Touch(operand.name)
            harmful = [
                write
                for write in (writes if code.is_array(operand.name) else ())
                if effects.overlap(aliases, read, write) is not Overlap.NONE
            ]
            if harmful or operand.name in assigned:
                edits.append((operations[name], operand, harmful, _targets(code, harmful, assigned)))

    for statement, operand, harmful, targets in edits:
        emit, kind = Emitter.of(state, operand), state.typemap[operand.name]
        if not harmful:
            kept = emit.assign(operand, kind)
        elif on_host(code.type(operand.name)):
            arrays = emit.tuple([ir.Var(operand.scope, name, operand.loc) for name in targets])
            kept = emit.call(snapshots.preserved, [operand, arrays], PRESERVED)
        else:
            # An array on a device, whose own `+a` makes a copy there.
            kept = emit.call(operator.pos, [operand])
        for new in emit.body:
            state.func_ir._definitions[new.target.name] = [new.value]
        ir_utils.replace_vars_inner(statement.value, {operand.name: kept})
        insert(block, statement, emit.body)
        journal.fired(
            ID, f"the operation on line {statement.loc.line} reads its operands in its turn", at=statement.loc
        )


def _targets(code: Code, writes: list[effects.Touch], defined_later: set[str]) -> list[str]:
    """Arrays that exist already and hold all that is written. None if that is not known."""
    found: dict[str, None] = {}
    waiting = [write.name for write in writes]
    for name in waiting:
        if not on_host(code.typemap.get(name)):
            return []
        if name not in defined_later:
            found[name] = None
        elif len(made := code.definitions[name]) == 1 and (parents := sources(code, made[0]).same):
            waiting += [parent for parent in parents if parent not in waiting]
        else:
            return []
    return list(found)
