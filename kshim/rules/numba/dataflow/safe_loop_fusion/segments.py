"""Join parallel loops into one that can still run them one after another, with no second copy of the code.

Each body becomes a segment that runs if its bit of a mask is set. One launch with every bit set is the fused
loop; a launch for each bit in turn is the original sequence. Only the launch is repeated, so a loop's
reductions are set up once and added up once.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any

from numba.core import cgutils, ir, ir_utils, types
from numba.extending import intrinsic

from kshim.ir import hints
from kshim.ir.hints import Block, Builder, Lower, Parfor, State, Stmt, Type, Typing, Value, Values, Var
from kshim.ir.numba.emit import Emitter, block_of
from kshim.ir.numba.intrinsics import with_effect
from kshim.memory import overlap, routines
from kshim.memory.generated import View
from kshim.memory.routines import Walk
from kshim.memory.words import Word
from kshim.rules.numba.support import segment_mask, snapshots

Pair = tuple[str, str, Walk]
MOST = types.intp.bitwidth - 2
"""How many segments a mask has room for."""


@cache
def _first_mask(pairs: tuple[tuple[int, int, Walk], ...]) -> Any:
    def generate(context: hints.Context, builder: Builder, signature: hints.Signature, args: Values) -> Value:
        routines.link(context)
        arrays = zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
        views = [View.of(context, builder, *array) for array in arrays]
        return overlap.any_interferes(views, pairs).choose(1, segment_mask.ALL).value

    @with_effect("none")
    @intrinsic
    def first_mask(typingctx: Typing, arrays: Type) -> Any:
        plain = types.BaseTuple.from_types([*map(snapshots.without_optional, arrays)])
        return types.intp(plain), generate

    return first_mask


def join(
    state: State, loops: Sequence[Parfor], pairs: Sequence[Pair], fuse: Callable[[Any, Any], Any]
) -> Any:
    """One loop for these adjacent ones. They run at once unless the arrays of some pair interfere."""
    scope, loc = loops[0].init_block.scope, loops[0].loc
    ir_utils._the_max_label.update(ir_utils.find_max_label(state.func_ir.blocks))
    names = list(dict.fromkeys(name for pair in pairs for name in pair[:2]))
    table = tuple((names.index(one), names.index(other), walk) for one, other, walk in pairs)
    setup = Emitter.of(state, ir.Var(scope, "", loc))
    arrays = setup.tuple([ir.Var(scope, name, loc) for name in names])
    mask = setup.call(_first_mask(table), [arrays], segment_mask.NAME)
    for number, loop in enumerate(loops):
        test = Emitter.of(state, mask)
        _guard(loop, test.body, test.binop(operator.and_, mask, 1 << number))
    fused = reduce(fuse, loops)
    snapshots.put_off(state, fused.init_block)
    fused.init_block.body += setup.body
    segment_mask.SEGMENTS[fused.init_block] = mask.name, len(loops)
    return fused


def launch_in_turn(lowerer: Lower, setup: Block, launch: Callable[[], None]) -> None:
    """Emit the launch of a joined loop: once, or once for each segment."""
    (name, count), builder = segment_mask.SEGMENTS[setup], lowerer.builder
    again = builder.append_basic_block("kshim.launch")
    builder.branch(again)
    builder.position_at_end(again)
    # The segment that has just run may have written what the next must copy.
    snapshots.take_put_off(lowerer, setup)
    launch()
    following = Word(builder, lowerer.loadvar(name)) << 1
    with ((following > 0) & (following < 1 << count)).then(likely=False):
        lowerer.storevar(following.value, name)
        builder.branch(again)


def _guard(loop: Parfor, test: list[Stmt], is_due: Var) -> None:
    """Numba takes the lowest label for a body's entry, and the highest for its end."""
    entry = ir_utils.next_label()
    labels = {old: ir_utils.next_label() for old in sorted(loop.loop_body)}
    end = ir_utils.next_label()
    body = {labels[old]: block for old, block in loop.loop_body.items()}
    for block in body.values():
        last = block.body[-1] if block.body else None
        if isinstance(last, ir.Jump):
            block.body[-1] = ir.Jump(labels[last.target], last.loc)
        elif isinstance(last, ir.Branch):
            block.body[-1] = ir.Branch(last.cond, labels[last.truebr], labels[last.falsebr], last.loc)
        elif last is None or not last.is_terminator:
            block.body.append(ir.Jump(end, loop.loc))
    first = block_of(loop.init_block, [*test, ir.Branch(is_due, min(body), end, loop.loc)])
    loop.loop_body = {entry: first, **body, end: block_of(loop.init_block, [])}
