"""Release a function's arrays where it leaves with an exception. Numba itself lets them leak."""

from collections.abc import Iterator
from typing import Any

from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map


def held_after(blocks: Any) -> dict[int, frozenset[str]]:
    """For each statement, by its `id`, the variables whose present values the function has yet to release."""
    releases = {label: set(_walk_back(block, frozenset(), {})) for label, block in blocks.items()}
    assigned = {label: {*filter(None, map(_replaced, block.body))} for label, block in blocks.items()}
    at_entry = compute_live_map(compute_cfg_from_blocks(blocks), blocks, releases, assigned)
    found: dict[int, frozenset[str]] = {}
    for block in blocks.values():
        _walk_back(block, frozenset().union(*(at_entry[at] for at in block.terminator.get_targets())), found)
    return found


def _walk_back(block: Any, held: frozenset[str], found: dict[int, frozenset[str]]) -> frozenset[str]:
    for statement in reversed(block.body):
        found[id(statement)] = held
        if isinstance(statement, ir.Del):
            held |= {statement.value}
        elif (name := _replaced(statement)) in held:
            held -= {name}
    return held


def _replaced(statement: Any) -> str | None:
    """The variable that a statement assigns without reading it."""
    if not isinstance(statement, ir.Assign):
        return None
    name = str(statement.target.name)
    return name if sum(each.name == name for each in statement.list_vars()) == 1 else None


def exits(builder: Any, since: int) -> Iterator[None]:
    """Put the builder in front of each return that the function has got since it had so many blocks."""
    for block in builder.function.blocks[since:]:
        if block.is_terminated and block.terminator.opname == "ret":
            # This mark tells Numba's pruning of reference counts that nothing is released on the way out.
            for instruction in block.instructions:
                instruction.metadata.pop("numba_exception_output", None)
            leave, home = block.terminator, builder.block
            builder.position_at_end(block)
            builder.remove(leave)
            yield
            builder.ret(leave.return_value)
            builder.position_at_end(home)


def release_variables(lowerer: Any, statement: Any, since: int) -> None:
    """At the `exits` of a statement that has just been lowered."""
    # A generator's variables belong to its state.
    if lowerer.generator_info is not None or not lowerer.context.enable_nrt:
        return
    if "kshim_held" not in vars(lowerer):
        lowerer.kshim_held = held_after(lowerer.blocks)
    # Several rules may ask for one statement, and only the first gets any variables.
    names = sorted(lowerer.kshim_held.pop(id(statement), frozenset()) - {_replaced(statement)})
    for _ in exits(lowerer.builder, since):
        for name in names:
            if name in lowerer.varmap or name in lowerer._blk_local_varmap:
                lowerer.decref(lowerer.typeof(name), lowerer.loadvar(name))
