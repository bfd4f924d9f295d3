"""On numba-dpex, a device loop reads a copy of each array that its own stores could overwrite.

Trigger: in a ``@dpjit`` function, a slice assignment, in-place operator or array expression whose source
may be another view of its target. It runs as one kernel, in which a work-item reads elements that others
have already overwritten.

Before::

    a[1:] = a[:-1]

After::

    source, target = a[:-1], a[1:]
    if shares_memory(source, target) and not the_same_view(source, target):
        source = source.copy()
    target[:] = source

NumPy defines these statements as though the source were read in full first. The kernel is the same;
operands that share no element, such as two columns, are not copied.

To avoid it: Copy the source first, as in `a[1:] += a[:-1].copy()`.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import find_topo_order
from numba.parfors.parfor import dummy_return_in_loop_body

from kshim.core.cures import Pass
from kshim.ir.hints import Parfor, State, Var
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.reading import read_code
from kshim.rules.numba_dpex.support import loops

ID = "copy-overlapping-operands"
GROUP = "miscompilation"


def _snapshot_sources(state: State) -> bool:
    # In a loop that the user wrote, the order of reads and writes is the user's own business.
    candidates = [loop for loop in loops.device_loops(state) if not all(map(_is_prange, loop.patterns))]
    if not candidates:
        return False
    aliases = Aliases(read_code(state.func_ir.blocks, state.typemap))
    hazards = [(loop, *hazard) for loop in candidates for hazard in _hazards(state, loop, aliases)]
    if not hazards:
        return False

    from kshim.rules.numba_dpex.copy_overlapping_operands.snapshot import unshared

    snapshots: dict[tuple[int, str, str], Any] = {}
    for loop, read, target in hazards:
        key = (loop.id, read.value.name, target.name)
        if key not in snapshots:
            snapshots[key] = loops.before_launch(state, loop).call(unshared, [read.value, target], "unshared")
            loops.pass_to_kernel(loop, snapshots[key])
        read.value = snapshots[key]
    for loop in candidates:
        used = {var.name for statement in _statements(loop) for var in statement.list_vars()}
        replaced = {source for number, source, _ in snapshots if number == loop.id} - used
        loop.params = type(loop.params)(name for name in loop.params if name not in replaced)
    return True


def _is_prange(pattern: Any) -> bool:
    return isinstance(pattern, tuple) and pattern[0] == "prange"


def _statements(loop: Parfor) -> list[Any]:
    with dummy_return_in_loop_body(loop.loop_body):
        order = find_topo_order(loop.loop_body)
    return [statement for label in order for statement in loop.loop_body[label].body]


def _hazards(state: State, loop: Parfor, aliases: Aliases) -> Iterator[tuple[Any, Any]]:
    """Each read, with each array stored to later in the body that may be another view of it."""

    def is_operand(var: Var) -> bool:
        return var.name in loop.params and isinstance(state.typemap[var.name], types.Array)

    targets: dict[str, Any] = {}
    for statement in reversed(_statements(loop)):
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and is_operand(statement.target):
            targets[statement.target.name] = statement.target
        read = statement.value if isinstance(statement, ir.Assign) else None
        if isinstance(read, ir.Expr) and read.op in ("getitem", "static_getitem") and is_operand(read.value):
            for target in targets.values():
                may_alias = aliases.overlap(read.value.name, target.name) is not Overlap.NONE
                if may_alias and target.name != read.value.name:
                    yield read, target


CURES = (Pass(anchor=loops.LAST_PARFOR_PASS, run=_snapshot_sources, where="after"),)
