"""Make a statement or a parallel loop read an array as it was before it began to write.

A snapshot is the array itself, or a copy if a test at run time shows that it is needed. It takes no
reference to either: counting references would cost a short loop far more than the test does. So each one is
released by a statement of its own, which also keeps the array alive until then.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from numba.core import cgutils, ir, ir_utils, types
from numba.core.extending import intrinsic
from numba.parfors.parfor import Parfor

from kshim.ir.numba.code import Code, all_blocks, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.memory import overlap, routines, words
from kshim.memory.generated import View, dense_strides, on_host
from kshim.memory.routines import Walk

NAME = "kshim_snapshot"


def without_optional(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def define(effect: str, typer: Callable[..., Any]) -> Any:
    """An intrinsic that kshim's analyses know: a "snapshot" of its first operand, or one with "none"."""
    function = intrinsic(typer)
    function.kshim_effect = effect
    return function


def point_at_copy(array: Any, view: View, address: words.Word) -> None:
    """Make one of Numba's array structures describe a packed copy of the view."""
    array.data = address.pointer(array.data.type)
    if view.layout == "A":
        strides = [stride.value for stride in dense_strides(view.shape, view.itemsize, "C")]
        array.strides = cgutils.pack_array(address.builder, strides, words.WORD)


def _members(builder: Any, kind: Any, value: Any) -> Iterator[tuple[int, Any, Any]]:
    """An index may be a tuple, whose arrays then get a snapshot each."""
    for position, part in enumerate(kind):
        if on_host(part):
            yield position, part, builder.extract_value(value, position)


@cache
def _taker(walk: Walk, in_fortran_order: bool) -> Any:
    def take(context: Any, builder: Any, kind: Any, value: Any, target: View) -> Any:
        if isinstance(kind, types.BaseTuple):
            taken = value
            for position, part, member in _members(builder, kind, value):
                taken = builder.insert_value(taken, take(context, builder, part, member, target), position)
            return taken
        source, result = (
            View.of(context, builder, kind, value),
            context.make_array(kind)(context, builder, value),
        )
        # A snapshot never reaches Python, so its `parent` is free to hold the address of a copy.
        result.meminfo, result.parent = result.meminfo.type(None), result.parent.type(None)
        views = (source.transposed(), target.transposed()) if in_fortran_order else (source, target)
        with overlap.if_interferes(*views, walk):
            address = overlap.copy(context, source)
            point_at_copy(result, source, address)
            result.parent = address.pointer(result.parent.type)
        return result._getvalue()

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        routines.link(context)
        kind = signature.args[0]
        taken = take(context, builder, kind, args[0], View.of(context, builder, signature.args[1], args[1]))
        if context.enable_nrt and isinstance(kind, types.BaseTuple):
            context.nrt.incref(builder, kind, taken)
        return taken

    def snapshot(typingctx: Any, source: Any, target: Any) -> Any:
        return without_optional(source)(without_optional(source), without_optional(target)), generate

    return define("snapshot", snapshot)


def _free(context: Any, builder: Any, kind: Any, value: Any) -> None:
    if isinstance(kind, types.BaseTuple):
        for _, part, member in _members(builder, kind, value):
            _free(context, builder, part, member)
        return
    address = words.address_of(builder, context.make_array(kind)(context, builder, value).parent)
    with address.differs(0).then(likely=False):
        overlap.free(context, address)


def _release_typer(typingctx: Any, snapshot: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _free(context, builder, snapshot, args[0])
        return context.get_dummy_value()

    return types.none(snapshot, source), generate


_release = define("none", _release_typer)


def take(emit: Emitter, source: Any, target: Any, walk: Walk, in_fortran_order: bool = False) -> Any:
    """A variable to read in place of `source`. `release` must follow its last use."""
    return emit.call(_taker(walk, in_fortran_order), [source, target], NAME)


def release(emit: Emitter, snapshot: Any, source: Any) -> None:
    emit.call(_release, [snapshot, source])


def take_for_loop(state: Any, reader: Any, writer: Any, source: str, target: str, walk: Walk) -> str:
    """Point `reader`'s body at a snapshot of `source`, taken before `writer` runs, and return its name."""
    operands = [ir.Var(writer.init_block.scope, name, writer.loc) for name in (source, target)]
    emit = Emitter.of(state, operands[0])
    snapshot = take(emit, operands[0], operands[1], walk)
    writer.init_block.body = [*writer.init_block.body, *emit.body]
    ir_utils.replace_vars(reader.loop_body, {source: snapshot})
    return str(snapshot.name)


def is_snapshot(statement: Any) -> bool:
    return bool(expression(statement, "call")) and NAME in statement.target.name


def taken_by(setup: Any) -> Sequence[Any]:
    """The snapshots among the statements that set up a parallel loop."""
    return [statement for statement in setup.body if is_snapshot(statement)]


def release_after_loops(state: Any) -> None:
    """Only once all loops have fused, since a statement between two would keep them apart."""
    for block in list(all_blocks(state.func_ir.blocks)):
        for loop in list(block.find_insts(Parfor)):
            for statement in () if hasattr(loop.init_block, "kshim_released") else taken_by(loop.init_block):
                emit = Emitter.of(state, statement.target)
                release(emit, statement.target, statement.value.args[0])
                insert(block, loop, after=emit.body)
            loop.init_block.kshim_released = True


def take_again(lowerer: Any, setup: Any) -> None:
    """While a loop is being lowered: let its next launch see what the last one wrote."""
    for statement in taken_by(setup):
        name = statement.target.name
        _free(lowerer.context, lowerer.builder, lowerer.typeof(name), lowerer.loadvar(name))
        lowerer.lower_inst(statement)


def history(code: Code, name: str) -> tuple[str, list[str]]:
    """The array that a variable is a snapshot of, or itself, and the targets that it is already safe from."""
    targets = []
    while is_snapshot(definition := code.definition(name)):
        name, target = (arg.name for arg in definition.value.args)
        targets.append(target)
    return name, targets
