"""In-place operators, calls with an output, and stores through an index array."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import setitem
from typing import Any

from numba.core import ir, types

from kshim.ir.numba import calls, library
from kshim.ir.numba.aliasing import Aliases
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.views import Views
from kshim.memory.routines import Walk
from kshim.rules.numba.dataflow.snapshot_overlapping_sources.need import may_meet
from kshim.rules.numba.support import snapshots


@dataclass(frozen=True)
class _Source:
    """An operand that a statement reads, the arrays that it writes, and how to give it another operand."""

    variable: Any
    targets: list[Any]
    walk: Walk
    replace: Callable[[Any], None]
    in_fortran_order: bool = False
    is_index: bool = False


def protect(state: Any, candidates: list[tuple[Any, Any]]) -> bool:
    code = Code(state.func_ir.blocks, state.typemap)
    starred = [(b, s) for b, s in candidates if _library_writer(code, s) and s.value.vararg is not None]
    for block, statement in starred:
        _spell_out_arguments(state, block, statement)
    code = Code(state.func_ir.blocks, state.typemap) if starred else code
    sources = [(block, s, source) for block, s in candidates for source in _sources(code, s)]
    if not sources:
        return False
    aliases, needed = Aliases(code), []
    for block, statement, source in sources:
        views = Views.at(code, statement, inclusive=False)
        met = partial(
            may_meet, aliases, views, source.variable.name, walk=source.walk, is_index=source.is_index
        )
        if targets := [target for target in source.targets if met(target=target.name)]:
            needed.append((block, statement, source, targets))
    for block, statement, source, targets in needed:
        before, after, read = (
            Emitter.of(state, source.variable),
            Emitter.of(state, source.variable),
            source.variable,
        )
        for target in targets:
            # The statement may assign the very variable that it reads, and so drop the array too soon.
            held = before.assign(read, state.typemap[read.name]) if _assigns(statement, read) else read
            read = snapshots.take(before, held, target, snapshots.Test(source.walk, source.in_fortran_order))
            snapshots.release(after, read, held)
        source.replace(read)
        insert(block, statement, before.body, after.body)
    return bool(needed or starred)


def _assigns(statement: Any, variable: Any) -> bool:
    return isinstance(statement, ir.Assign) and statement.target.name == variable.name


def _library_writer(code: Code, statement: Any) -> calls.Call | None:
    call = calls.describe(code, statement) if expression(statement, "call") else None
    return call if call and call.known and call.function is not None and call.writes else None


def _spell_out_arguments(state: Any, block: Any, statement: Any) -> None:
    """Turn `f(*args)` into `f(args[0], args[1], ...)`."""
    call, emit = statement.value, Emitter.of(state, statement.target)
    count = len(state.typemap[call.vararg.name])
    call.args, call.vararg = [*call.args, *(emit.item(call.vararg, at) for at in range(count))], None
    insert(block, statement, emit.body)


def _sources(code: Code, statement: Any) -> Iterator[_Source]:
    if isinstance(statement, ir.SetItem):
        # Numba itself copies a value that overlaps, but not a mask or an index array.
        is_mask = getattr(code.type(statement.index.name), "dtype", None) == types.boolean
        walk = Walk.ITEMWISE if is_mask and code.is_array(statement.index.name) else Walk.ANY
        yield _Source(
            statement.index, [statement.target], walk, partial(setattr, statement, "index"), is_index=True
        )
    elif operation := expression(statement, "inplace_binop"):
        fortran = _walks_in_fortran_order(code, [operation.lhs, operation.rhs])
        walk = Walk.ANY if operation.fn.__name__ == "imatmul" else Walk.ORDERED
        yield _Source(operation.rhs, [operation.lhs], walk, partial(setattr, operation, "rhs"), fortran)
    elif call := _library_writer(code, statement):
        yield from _sources_of_call(code, statement.value, call)


def _sources_of_call(code: Code, value: Any, call: calls.Call) -> Iterator[_Source]:
    value.args, value.kws = list(value.args), list(dict(value.kws).items())
    name = getattr(call.function, "__name__", "")
    outputs = library.output_positions(call.function, name, len(value.args)) if call.outputs else [0]
    inputs = [(at, var) for at, var in enumerate(value.args) if at not in outputs]
    targets = [var for var in value.list_vars() if var.name in (call.outputs or call.writes)]
    targets = list({var.name: var for var in targets}.values())
    is_ufunc = library.is_ufunc(call.function)
    # A gufunc may read the items of a core axis in any order.
    itemwise = (
        _has_only_scalars(call.function) if library.is_gufunc(call.function) else name in library.ITEMWISE
    )
    walk = Walk.ORDERED if is_ufunc else Walk.ITEMWISE if itemwise else Walk.ANY
    fortran = is_ufunc and _walks_in_fortran_order(code, [var for _, var in inputs])
    for at, var in inputs:
        yield _Source(var, targets, walk, partial(setitem, value.args, at), fortran)
    for at, (key, var) in enumerate(value.kws):
        if key != "out" and (call.outputs or value.args):
            yield _Source(var, targets, walk, lambda new, at=at, key=key: setitem(value.kws, at, (key, new)))  # type: ignore[misc]


def _has_only_scalars(gufunc: Any) -> bool:
    return not any((*gufunc.gufunc_builder.sin, *gufunc.gufunc_builder.sout))


def _walks_in_fortran_order(code: Code, inputs: list[Any]) -> bool:
    """Numba's loop for a ufunc goes in the order that most of its inputs have."""
    layouts = [code.type(var.name).layout for var in inputs if code.is_array(var.name)]
    return layouts.count("F") > layouts.count("C")
