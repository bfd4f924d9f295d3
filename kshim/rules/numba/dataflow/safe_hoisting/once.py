"""Have statements of a parallel loop run only the first time that a thread reaches them."""

from collections.abc import Collection, Iterator
from itertools import count, groupby
from typing import Any

from numba.core import ir, ir_utils
from numba.parfors.parfor import Parfor

from kshim.ir.hints import Block
from kshim.ir.numba.emit import block_of


def run_once(blocks: dict[int, Any], chosen: Collection[int]) -> list[Any]:
    """`chosen` has the statements' `id`. Returns what must run before the loop, which is typed later."""
    # Numba has set the next label aside, and takes the highest for the body's end.
    labels, last, setup = count(ir_utils.find_max_label(blocks) + 2), max(blocks), []
    closing = blocks[last].body.pop()
    for label, block in list(blocks.items()):
        statements, block.body, current = list(_with_setups(block, chosen)), [], block
        for is_chosen, group in groupby(statements, lambda statement: id(statement) in chosen):
            if not is_chosen:
                current.body += group
                continue
            loc, first_time, after = block.loc, next(labels), next(labels)
            has_run = block.scope.redefine("kshim_has_run", loc)
            setup.append(ir.Assign(ir.Const(False, loc), has_run, loc))
            current.append(ir.Branch(has_run, after, first_time, loc))
            noted = ir.Assign(ir.Const(True, loc), has_run, loc)
            blocks[first_time] = block_of(block, [*group, noted, ir.Jump(after, loc)])
            current = blocks[after] = block_of(block, [])
        if label == last:
            ending = current
    end = next(labels)
    ending.append(ir.Jump(end, closing.loc))
    blocks[end] = block_of(ending, [closing])
    return setup


def _with_setups(block: Block, chosen: Collection[int]) -> Iterator[Any]:
    """The setup of an inner loop can have no branch, so the chosen statements come out of it."""
    for statement in block.body:
        if isinstance(statement, Parfor):
            setup = statement.init_block
            yield from (each for each in setup.body if id(each) in chosen)
            setup.body = [each for each in setup.body if id(each) not in chosen]
        yield statement
