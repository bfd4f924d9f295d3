"""A copy of a variable keeps its value when the variable is assigned again.

Under `parallel=True`, Numba replaces a copy by its source. It takes a copy for valid at the end of a block
even if the same block has since assigned to the source. A call such as `v.sum()` ends a block.

Before::

    last = size
    size = size * 2
    total += v.sum() * size     # written as: v.sum() * last

After::

    last = size
    size = size * 2
    total += v.sum() * last

To avoid it: Leave out `parallel=True`, or assign the variable last in its loop.
"""

from numba.core import ir
from numba.core.analysis import compute_use_defs

from kshim.core import journal
from kshim.ir.hints import Block, Blocks, Func, TypeMap
from kshim.rules.wrapping import around

ID = "exact-copy-propagation"
GROUP = "miscompilation"


def _outdated(block: Block, copies: set[tuple[str, str]]) -> set[tuple[str, str]]:
    # In front of a parallel loop, Numba lists the copies that hold there, in any order and with no line.
    assignments = (each for each in block.body if type(each) is ir.Assign and each.loc.filename != "dummy")
    last = {each.target.name: (at, each.value) for at, each in enumerate(assignments)}

    def is_outdated(copy: str, source: str) -> bool:
        if copy not in last:
            # A parallel loop has made the copy, or it is one of those in front of one.
            return False
        at, value = last[copy]
        is_replaced = not (isinstance(value, ir.Var) and value.name in (source, copy))
        return is_replaced or (source in last and last[source][0] > at)

    return {each for each in copies if is_outdated(*each)}


def _get_block_copies(blocks: Blocks, typemap: TypeMap, *, original: Func) -> object:
    (copies, killed), uses = original(blocks, typemap), None
    for label, block in blocks.items():
        if copies[label] and (outdated := _outdated(block, copies[label])):
            copies[label] -= outdated
            names = {copy for copy, _ in outdated}
            killed[label] |= names
            uses = uses or compute_use_defs(blocks).usemap
            if any(names & used for used in uses.values()):
                journal.fired(ID, ", ".join(sorted(names)))
    return copies, killed


CURES = (around("numba.core.ir_utils:get_block_copies", _get_block_copies),)
