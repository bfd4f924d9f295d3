"""Join parallel loops into one that can still run them one after another, with no second copy of the code.

Each body becomes a segment behind a flag. One launch with every flag set is the fused loop; a launch for
each flag in turn is the original sequence.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from numba.core import ir, ir_utils, types

from kshim.ir.numba import snapshots
from kshim.ir.numba.code import Code, successors
from kshim.ir.numba.emit import Emitter
from kshim.ir.numba.overlap_calls import apart_function

_FLAG = "kshim_segment"


def variables(parfor: Any) -> dict[str, set[str]]:
    """The flag of each segment of a loop, in order, and the variables that the segment uses."""

    def flag_of(block: Any) -> str:
        last = block.body[-1] if block.body else None
        return (
            last.cond.name if isinstance(last, ir.Branch) and last.cond.name.startswith(f"${_FLAG}") else ""
        )

    blocks = parfor.loop_body
    starts = {flag_of(block): block.body[-1].truebr for block in blocks.values() if flag_of(block)}
    found = {}
    for flag in sorted(starts, key=lambda name: int(name.rpartition(".")[2])):
        labels = [starts[flag]]
        for label in labels:
            labels += [] if flag_of(blocks[label]) else list(set(successors(blocks[label])) - set(labels))
        found[flag] = {var.name for label in labels for s in blocks[label].body for var in s.list_vars()}
    return found


def join(
    state: Any,
    block: Any,
    loops: Sequence[Any],
    pairs: Sequence[tuple[str, str, bool]],
    fuse: Callable[[Any, Any], Any],
) -> Any:
    """Replace adjacent loops of a block. They run as one if the arrays of each pair are apart.

    A pair's third item says that both are used item by item. Returns the block that holds what came after.
    """
    code = Code(state.func_ir.blocks, state.typemap)
    start = next(i for i, statement in enumerate(block.body) if statement is loops[0])
    loc = loops[0].loc
    ir_utils._the_max_label.update(ir_utils.find_max_label(state.func_ir.blocks))
    setup = [statement for loop in loops for statement in loop.init_block.body]

    def var(name: str) -> Any:
        return ir.Var(block.scope, name, loc)

    before, head, tail = (Emitter(state.typingctx, state.typemap, state.calltypes, var("")) for _ in range(3))
    before.body += [statement for statement in setup if not snapshots.is_snapshot(code, statement)]
    tests = [(apart_function(itemwise), [var(a), var(b)]) for a, b, itemwise in pairs]
    state.typingctx.refresh()
    together = reduce(partial(before.binop, operator.and_), [before.call(*test) for test in tests], 1)
    launch = before.assign(before.integer(0), types.intp)

    def due(emitter: Emitter, number: int) -> Any:
        turn = emitter.binop(operator.eq, launch, number, types.boolean)
        return emitter.binop(operator.ne, emitter.binop(operator.or_, together, turn), 0, types.boolean)

    # An earlier segment may write what a later one must copy, so each launch takes its snapshots anew.
    head.body += [statement for statement in setup if snapshots.is_snapshot(code, statement)]
    for number, loop in enumerate(loops):
        due(head, number)
        flag = head.body[-1].target = var(ir_utils.mk_unique_var(f"${_FLAG}"))
        state.typemap[flag.name] = types.boolean
        _guard(loop, flag)
        loop.init_block.body = []
    fused = reduce(fuse, loops)
    tail.body.append(ir.Assign(tail.binop(operator.add, launch, 1), launch, loc))
    done = due(tail, len(loops))

    ir_utils._the_max_label.update(max(fused.loop_body))
    again, onward = ir_utils.next_label(), ir_utils.next_label()
    rest = _block(block, block.body[start + len(loops) :])
    repeated = _block(block, [*head.body, fused, *tail.body, ir.Branch(done, onward, again, loc)])
    state.func_ir.blocks.update({again: repeated, onward: rest})
    block.body = [*block.body[:start], *before.body, ir.Jump(again, loc)]
    return rest


def _block(like: Any, statements: list[Any]) -> Any:
    block = ir.Block(like.scope, like.loc)
    block.body = statements
    return block


def _guard(loop: Any, flag: Any) -> None:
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
        else:
            block.body.append(ir.Jump(end, loop.loc))
    test = _block(loop.init_block, [ir.Branch(flag, min(body), end, loop.loc)])
    loop.loop_body = {entry: test, **body, end: _block(loop.init_block, [])}
