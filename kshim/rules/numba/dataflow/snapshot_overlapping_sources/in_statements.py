"""In-place operators, calls with an output, and stores through an index array."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import setitem
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.stencils.stencil import StencilFunc

from kshim.ir.hints import Block, Expr, State, Stmt, Type, Var
from kshim.ir.numba import calls, library
from kshim.ir.numba.aliasing import Aliases
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.reading import read_code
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
    reaches_program: bool = False
    """Whether a kernel of the program's gets the array itself."""


def protect(state: State, candidates: list[tuple[Any, Any]]) -> bool:
    code = read_code(state.func_ir.blocks, state.typemap)
    starred = [(b, s) for b, s in candidates if _library_writer(code, s) and s.value.vararg is not None]
    for block, statement in starred:
        _spell_out_arguments(state, block, statement)
    code = read_code(state.func_ir.blocks, state.typemap) if starred else code
    sources = {id(s): (block, found) for block, s in candidates if (found := list(_sources(code, s)))}
    if not sources:
        return False
    aliases, needed = Aliases(code), []
    for statement, views in Views.along(code, (s for _, s in candidates if id(s) in sources), False):
        block, found = sources[id(statement)]
        for source in found:
            met = partial(
                may_meet, aliases, views, source.variable.name, walk=source.walk, is_index=source.is_index
            )
            if targets := [target for target in source.targets if met(target=target.name)]:
                needed.append((block, statement, source, targets))
    for block, statement, source, targets in needed:
        before = Emitter.of(state, source.variable)
        after = Emitter.of(state, source.variable)
        read = source.variable
        if source.reaches_program and code.is_array(read.name):
            read, targets = before.call(snapshots.preserved, [read, before.tuple(targets)]), []
        for target in targets:
            # The statement may assign the very variable that it reads, and so drop the array too soon.
            held = before.assign(read, state.typemap[read.name]) if _assigns(statement, read) else read
            read = snapshots.take(before, held, target, snapshots.Test(source.walk, source.in_fortran_order))
            snapshots.release(after, read, held)
        source.replace(read)
        insert(block, statement, before.body, after.body)
    return bool(needed or starred)


def _assigns(statement: Stmt, variable: Var) -> bool:
    return isinstance(statement, ir.Assign) and statement.target.name == variable.name


def _library_writer(code: Code, statement: Stmt) -> calls.Call | None:
    call = calls.describe(code, statement) if expression(statement, "call") else None
    return call if call and call.known and call.function is not None and call.writes else None


def _spell_out_arguments(state: State, block: Block, statement: Stmt) -> None:
    """Turn `f(*args)` into `f(args[0], args[1], ...)`."""
    call, emit = statement.value, Emitter.of(state, statement.target)
    count = len(state.typemap[call.vararg.name])
    call.args, call.vararg = [*call.args, *(emit.item(call.vararg, at) for at in range(count))], None
    insert(block, statement, emit.body)


def _sources(code: Code, statement: Stmt) -> Iterator[_Source]:
    if isinstance(statement, ir.SetItem):
        # Numba itself copies a value that overlaps, but not a mask or an index array.
        if _numpy_reads_first(code.type(statement.index.name), code.type(statement.target.name)):
            replace = partial(setattr, statement, "index")
            yield _Source(statement.index, [statement.target], Walk.ANY, replace, is_index=True)
    elif operation := expression(statement, "inplace_binop"):
        fortran = _walks_in_fortran_order(code, [operation.lhs, operation.rhs])
        walk = Walk.ANY if operation.fn.__name__ == "imatmul" else Walk.ORDERED
        yield _Source(operation.rhs, [operation.lhs], walk, partial(setattr, operation, "rhs"), fortran)
    elif call := _library_writer(code, statement):
        yield from _sources_of_call(code, statement.value, call)


def _numpy_reads_first(index: Type, target: Type) -> bool:
    """Where NumPy itself reads an index as it writes, Numba's loop may be giving the interpreter's result."""
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    masks = [part for part in parts if getattr(part, "dtype", None) == types.boolean]
    if masks:
        # NumPy turns a mask into indices, unless it is one for the whole array.
        return len(parts) > 1 or getattr(masks[0], "ndim", 0) != getattr(target, "ndim", 0)
    links = np.array([1, 2, 0])
    links[links] = 0
    return not links.any()


def _sources_of_call(code: Code, value: Expr, call: calls.Call) -> Iterator[_Source]:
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
    is_kernel = walk is Walk.ANY and (
        library.is_gufunc(call.function) or isinstance(call.function, StencilFunc)
    )
    for at, var in inputs:
        yield _Source(
            var, targets, walk, partial(setitem, value.args, at), fortran, reaches_program=is_kernel
        )
    for at, (key, var) in enumerate(value.kws):
        if key != "out" and (call.outputs or value.args):
            yield _Source(var, targets, walk, lambda new, at=at, key=key: setitem(value.kws, at, (key, new)))  # type: ignore[misc]


def _has_only_scalars(gufunc: Any) -> bool:
    return not any((*gufunc.gufunc_builder.sin, *gufunc.gufunc_builder.sout))


def _walks_in_fortran_order(code: Code, inputs: list[Var]) -> bool:
    """Numba's loop for a ufunc goes in the order that most of its inputs have."""
    layouts = [code.type(var.name).layout for var in inputs if code.is_array(var.name)]
    return layouts.count("F") > layouts.count("C")
