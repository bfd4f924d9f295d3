"""Make a statement or a parallel loop read an array as it was before it began to write.

A snapshot is the array itself, or a copy if a test at run time shows that it is needed. It takes no
reference to either: counting references would cost a short loop far more than the test does. So each one is
released by a statement of its own, which also keeps the array alive until then.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from numba.core import cgutils, ir, ir_utils, types
from numba.core.extending import intrinsic
from numba.parfors.parfor import Parfor

from kshim.ir import hints
from kshim.ir.hints import Block, Builder, Context, Signature, State, Stmt, Type, Typing, Value, Values, Var
from kshim.ir.notes import Note
from kshim.ir.numba import nodes
from kshim.ir.numba.code import Code, all_blocks, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.intrinsics import with_effect
from kshim.memory import overlap, routines, words
from kshim.memory.generated import View, dense_strides, field, on_host
from kshim.memory.routines import Walk
from kshim.rules.numba.support import late_errors, snapshot_use, versions

NAME = "kshim_snapshot"
_NO_MEMORY = MemoryError, "no memory to copy an overlapping array"
_released = Note[bool]("released")


def without_optional(kind: Type) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def with_fields(context: Context, builder: Builder, kind: Type, array: Value, **fields: Any) -> Any:
    for name, value in fields.items():
        array = builder.insert_value(array, value, field(context, kind, name))
    return array


def _pointer(context: Context, kind: Type, array: Value, name: str, address: words.Word) -> Any:
    return address.pointer(array.type.elements[field(context, kind, name)])


def moved(context: Context, kind: Type, array: Value, view: View, copy: words.Word) -> Any:
    """One of Numba's array structures, made to describe a packed copy of its view unless `copy` is 0."""
    builder, is_copy = copy.builder, copy.differs(0)
    position = field(context, kind, "data")
    data = builder.extract_value(array, position)
    fields = {"data": builder.select(is_copy.value, copy.pointer(data.type), data)}
    if view.layout == "A":
        strides = map(is_copy.choose, dense_strides(view.shape, view.itemsize, "C"), view.strides)
        fields["strides"] = cgutils.pack_array(builder, [stride.value for stride in strides], words.WORD)
    return with_fields(context, builder, kind, array, **fields)


def _members(builder: Builder, kind: Type, value: Any) -> Iterator[tuple[int, Any, Any]]:
    """An index may be a tuple, whose arrays then get a snapshot each."""
    for position, part in enumerate(kind):
        if on_host(part):
            yield position, part, builder.extract_value(value, position)


@dataclass(frozen=True)
class Test:
    """How a snapshot finds out whether it must be a copy."""

    walk: Walk
    in_fortran_order: bool = False
    in_line: bool = True
    """Whether a quick test comes before the exact one. Beside a launch of threads it gains nothing."""
    put_off: bool = False
    """Whether the snapshot is its source until `take_put_off`."""


_tests: dict[Any, Test] = {}
"""By the type of the intrinsic that makes the test."""


def _take(
    context: Context, builder: Builder, kind: Type, value: Value, target: View | None, test: Test
) -> Any:
    if isinstance(kind, types.BaseTuple):
        taken = value
        for position, part, member in _members(builder, kind, value):
            taken = builder.insert_value(taken, _take(context, builder, part, member, target, test), position)
        return taken
    address = words.Word(builder, 0)
    if target:
        routines.link(context)
        source = View.of(context, builder, kind, value)
        in_doubt = versions.is_careful(builder)
        if is_refused := late_errors.pending(builder):
            in_doubt &= words.Word(builder, builder.not_(is_refused))
        if test.in_line:
            views = (source.transposed(), target.transposed()) if test.in_fortran_order else (source, target)
            in_doubt &= overlap.may_interfere(*views, test.walk)
        address = overlap.copy_if_needed(context, in_doubt, source, target, test.walk, test.in_fortran_order)
        has_failed = address.equals(routines.NO_MEMORY)
        late_errors.raise_if(context, builder, has_failed.value, _NO_MEMORY)
        address = has_failed.choose(0, address)
        value = moved(context, kind, value, source, address)
    # A snapshot never reaches Python, so its `parent` is free to hold the address of a copy.
    meminfo = _pointer(context, kind, value, "meminfo", address.like(0))
    parent = _pointer(context, kind, value, "parent", address)
    return with_fields(context, builder, kind, value, meminfo=meminfo, parent=parent)


@cache
def _taker(test: Test) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        kind, target = signature.args
        view = None if test.put_off else View.of(context, builder, target, args[1])
        taken = _take(context, builder, kind, args[0], view, test)
        if context.enable_nrt and isinstance(kind, types.BaseTuple):
            context.nrt.incref(builder, kind, taken)
        return taken

    @with_effect("snapshot")
    @intrinsic
    def snapshot(typingctx: Typing, source: Type, target: Type) -> Any:
        return without_optional(source)(without_optional(source), without_optional(target)), generate

    return snapshot


def free(context: Context, builder: Builder, kind: Type, value: Value) -> None:
    if isinstance(kind, types.BaseTuple):
        for _, part, member in _members(builder, kind, value):
            free(context, builder, part, member)
        return
    copy = builder.extract_value(value, field(context, kind, "parent"))
    overlap.free(context, words.address_of(builder, copy))


@with_effect("none")
@intrinsic
def _release(typingctx: Typing, snapshot: Type, source: Type) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        free(context, builder, snapshot, args[0])
        return context.get_dummy_value()

    return types.none(snapshot, source), generate


@with_effect("snapshot")
@intrinsic
def preserved(typingctx: Typing, array: Type, targets: Type) -> Any:
    """A new reference to the array, or to a copy if it meets a target or if there are no targets.

    Unlike a snapshot, this is an array like any other, which the program's own code may keep or box.
    """
    array = without_optional(array)

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        routines.link(context)
        source = View.of(context, builder, array, args[0])
        result = cgutils.alloca_once_value(builder, args[0])
        written = zip(targets, cgutils.unpack_tuple(builder, args[1], len(targets)), strict=True)
        views = [source, *(View.of(context, builder, *target) for target in written)]
        pairs = [(0, number, Walk.ANY) for number in range(1, len(views))]
        needed = overlap.any_interferes(views, pairs).value if pairs else cgutils.true_bit
        with builder.if_else(needed) as (copied, kept):
            with copied:
                meminfo = context.nrt.meminfo_alloc_aligned(builder, source.size.value, 32)
                address = words.address_of(builder, context.nrt.meminfo_data(builder, meminfo))
                overlap.copy_to(address, source)
                copy = moved(context, array, args[0], source, address)
                builder.store(with_fields(context, builder, array, copy, meminfo=meminfo), result)
            with kept:
                context.nrt.incref(builder, array, args[0])
        return builder.load(result)

    return array(array, targets), generate


def take(emit: Emitter, source: Var, target: Var, test: Test) -> Any:
    """A variable to read in place of `source`. `release` must follow its last use."""
    snapshot_use.note_taken()
    snapshot = emit.call(_taker(test), [source, target], NAME)
    _tests[emit.typemap[emit.body[-1].value.func.name]] = test
    return snapshot


def release(emit: Emitter, snapshot: Var, source: Var) -> None:
    emit.call(_release, [snapshot, source])


def take_for_loop(state: State, reader: Parfor, writer: Parfor, source: str, target: str, walk: Walk) -> str:
    """Point `reader`'s body at a snapshot of `source`, taken before `writer` runs, and return its name."""
    operands = [ir.Var(writer.init_block.scope, name, writer.loc) for name in (source, target)]
    emit = Emitter.of(state, operands[0])
    is_launched = any(writer is s for block in state.func_ir.blocks.values() for s in block.body)
    snapshot = take(emit, operands[0], operands[1], Test(walk, in_line=not is_launched))
    start = writer.init_block.body
    # A stencil with a border value fills its output before its loop begins.
    fills = (at for at, s in enumerate(start) if isinstance(s, nodes.Store) and s.target.name == target)
    place = next(fills, len(start)) if reader is writer else len(start)
    writer.init_block.body = [*start[:place], *emit.body, *start[place:]]
    ir_utils.replace_vars(reader.loop_body, {source: snapshot})
    if source == target:
        # A stencil may be given one variable as its input and its output.
        for statement in (s for block in all_blocks(reader.loop_body) for s in block.body):
            if isinstance(statement, nodes.Store) and statement.target.name == snapshot.name:
                statement.target = operands[1]
    return str(snapshot.name)


def is_snapshot(statement: Stmt) -> bool:
    return bool(expression(statement, "call")) and NAME in statement.target.name


def test_of(typemap: hints.TypeMap, snapshot: Stmt) -> Test:
    test: Test = _tests[typemap[snapshot.value.func.name]]
    return test


def taken_by(setup: Block) -> Sequence[Any]:
    """The snapshots of a block, such as the one that sets up a parallel loop."""
    return [statement for statement in setup.body if is_snapshot(statement)]


def release_after_loops(state: State) -> None:
    """Only once all loops have fused, since a statement between two would keep them apart."""
    for block in list(all_blocks(state.func_ir.blocks)):
        for loop in list(block.find_insts(Parfor)):
            for statement in () if loop.init_block in _released else taken_by(loop.init_block):
                emit = Emitter.of(state, statement.target)
                release(emit, statement.target, statement.value.args[0])
                insert(block, loop, after=emit.body)
            _released[loop.init_block] = True


def put_off(state: State, setup: Block) -> None:
    """For a loop that may be launched several times, and so takes its snapshots before each launch."""
    for statement in taken_by(setup):
        emit = Emitter.of(state, statement.target)
        take(emit, *statement.value.args, replace(test_of(state.typemap, statement), put_off=True))  # type: ignore[call-arg]
        statement.value = emit.body.pop().value
        insert(setup, statement, emit.body)


def take_put_off(lowerer: hints.Lower, setup: Block) -> None:
    """While such a loop is being lowered: take its snapshots, in place of those of an earlier launch."""
    context, builder = lowerer.context, lowerer.builder
    for statement in taken_by(setup):
        name, kinds = statement.target.name, lowerer.fndesc.calltypes[statement.value].args
        source, target = map(lowerer._cast_var, statement.value.args, kinds)
        free(context, builder, kinds[0], lowerer.loadvar(name))
        view, test = View.of(context, builder, kinds[1], target), test_of(lowerer.fndesc.typemap, statement)
        builder.store(_take(context, builder, kinds[0], source, view, test), lowerer.getvar(name))


def history(code: Code, name: str) -> tuple[str, list[str]]:
    """The array that a variable is a snapshot of, or itself, and the targets that it is already safe from."""
    targets = []
    while is_snapshot(definition := code.definition(name)):
        name, target = (arg.name for arg in definition.value.args)
        targets.append(target)
    return name, targets
