"""Give an operation that will be put off the operands that it has now."""

import operator
from functools import cache
from typing import Any

from numba.core import cgutils, ir, ir_utils

from kshim.core import journal
from kshim.ir.numba import effects
from kshim.ir.numba.aliasing import Aliases, Overlap, sources
from kshim.ir.numba.code import Code
from kshim.ir.numba.emit import Emitter, insert
from kshim.memory import overlap, routines, words
from kshim.memory.generated import View, on_host
from kshim.memory.routines import Walk
from kshim.rules.numba.dataflow.timely_array_expressions import PRESERVED
from kshim.rules.numba.support import snapshots

RULE = "timely-array-expressions"


def _preserved_typer(typingctx: Any, array: Any, targets: Any) -> Any:
    """A new reference to the array, or to a copy if it meets a target or if there are no targets."""
    array = snapshots.without_optional(array)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        routines.link(context)
        source, result = (
            View.of(context, builder, array, args[0]),
            cgutils.alloca_once_value(builder, args[0]),
        )
        written = zip(targets, cgutils.unpack_tuple(builder, args[1], len(targets)), strict=True)
        views = [source, *(View.of(context, builder, *target) for target in written)]
        pairs = [(0, number, Walk.ANY) for number in range(1, len(views))]
        needed = overlap.any_interferes(views, pairs).value if pairs else cgutils.true_bit
        with builder.if_else(needed) as (copied, kept):
            with copied:
                meminfo = context.nrt.meminfo_alloc_aligned(builder, source.size.value, 32)
                address = words.address_of(builder, context.nrt.meminfo_data(builder, meminfo))
                overlap.copy_to(address, source)
                copy = snapshots.moved(context, array, args[0], source, address)
                builder.store(snapshots.with_fields(context, builder, array, copy, meminfo=meminfo), result)
            with kept:
                context.nrt.incref(builder, array, args[0])
        return builder.load(result)

    return array(array, targets), generate


_preserved = snapshots.define("snapshot", _preserved_typer)


def preserve(state: Any, block: Any, operations: dict[str, Any], gaps: dict[str, list[Any]]) -> None:
    code = Code(state.func_ir.blocks, state.typemap)
    aliases = cache(lambda: Aliases(code))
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
                if effects.overlap(aliases(), read, write) is not Overlap.NONE
            ]
            if harmful or operand.name in assigned:
                edits.append((operations[name], operand, harmful, _targets(code, harmful, assigned)))

    for statement, operand, harmful, targets in edits:
        emit, kind = Emitter.of(state, operand), state.typemap[operand.name]
        if not harmful:
            kept = emit.assign(operand, kind)
        elif on_host(code.type(operand.name)):
            arrays = emit.tuple([ir.Var(operand.scope, name, operand.loc) for name in targets])
            kept = emit.call(_preserved, [operand, arrays], PRESERVED)
        else:
            # An array on a device, whose own `+a` makes a copy there.
            kept = emit.call(operator.pos, [operand])
        for new in emit.body:
            state.func_ir._definitions[new.target.name] = [new.value]
        ir_utils.replace_vars_inner(statement.value, {operand.name: kept})
        insert(block, statement, emit.body)
        journal.fired(
            RULE,
            f"the operation on line {statement.loc.line} reads its operands in its turn",
            at=statement.loc,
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
