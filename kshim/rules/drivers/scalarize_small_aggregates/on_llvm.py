"""The rule on LLVM IR. It runs last, so that no pass of the host packs the fields again."""

from functools import cache

from kshim.core import journal
from kshim.core.cures import Kernel, Rewrite
from kshim.ir.graphs import cycles
from kshim.ir.llvm import Editor, Function, Instruction, Module, memory, read, rewrite_functions, ssa
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.cells import Splitter, obstacle
from kshim.ir.llvm.flow import FlowGraph
from kshim.ir.llvm.inline import can_inline, inline
from kshim.ir.llvm.memory import Storage
from kshim.rules.drivers.scalarize_small_aggregates import ID
from kshim.rules.drivers.support.narrow_stores import llvm_rewrite

_SIZES = (2, 4)
_ROUNDS = 12
"""Each round sees through one more helper, or one more pointer variable."""


def apply(text: str, kernel: Kernel) -> str:
    if "alloca" not in text:
        return text
    module = read(text)
    split = rewrite_functions(module, lambda function: _rewrite(module, function))
    # A copy of a split aggregate becomes narrow stores, which is the trigger again.
    return text if split == text else llvm_rewrite.rewrite(split, ID)


def _rewrite(module: Module, original: Function) -> str:
    function, sized = _uncovered(module, original)
    small = [storage for storage in sized if _has_fields(function, storage)]
    if not small:
        return original.text
    flow = FlowGraph(function)
    # Those that a phi or select chooses between stay in memory without any loop.
    updated = _updated(function, flow, small) | {storage for storage in small if len(storage.allocas) > 1}
    movable = []
    for storage in small:
        if (reason := obstacle(function, storage)) is None:
            movable.append(storage)
        elif storage in updated:
            where = f"{storage.allocas[0].result} in {function.name}"
            journal.note(ID, f"{where} is left in its alloca: {reason}")
    if updated.isdisjoint(movable):
        return original.text
    # The others go too: they are the temporaries that the updated one is copied through.
    editor = Editor(function)
    Splitter(editor, flow, movable).split()
    return editor.render()


def _small(function: Function) -> list[Storage]:
    sized = [one for one in memory.allocas(function) if memory.size_of(one, function.layout) in _SIZES]
    return memory.trace(function, sized)


def _has_fields(function: Function, storage: Storage) -> bool:
    layout = function.layout
    size = memory.size_of(storage.allocas[0], layout)
    of, count = op.allocated(storage.allocas[0])
    if count != 1 or layout.resolve(of).kind in ("struct", "array"):
        return True
    if any(offset.step or offset.base for offset in storage.pointers.values()) and len(storage.allocas) == 1:
        return True
    for access in storage.accesses:
        if access.opcode != "call":
            seen = layout.resolve(op.access(access)[0])
            if layout.size(seen) < size or seen.kind in ("struct", "array"):
                return True
        elif op.call(access)[1][2].constant != size:
            return True
    return False


def _uncovered(module: Module, function: Function) -> tuple[Function, list[Storage]]:
    """An address that only goes to a local pointer variable, or to a helper, does not escape."""

    @cache
    def callee(name: str) -> Function | None:
        found = module.function(name) if name in module.ranges and name != function.name else None
        return found if found and can_inline(found) else None

    for _ in range(_ROUNDS):
        small = _small(function)
        escapes = [one for storage in small for one in storage.escapes]
        holders = {function.definitions.get(op.access(one)[1]) for one in escapes if one.opcode == "store"}
        slots = [one for one in memory.allocas(function) if one in holders]
        plain = [storage for storage in memory.trace(function, slots) if ssa.is_plain(storage)]
        calls = {one: found for one in escapes if one.opcode == "call" and (found := callee(op.call(one)[0]))}
        if plain:
            editor = Editor(function)
            ssa.promote(editor, plain)
            function = editor.apply()
        elif calls:
            function = inline(function, calls)
        else:
            return function, small
    return function, _small(function)


def _updated(function: Function, flow: FlowGraph, small: list[Storage]) -> set[Storage]:
    """Those whose value flows back into them within a loop. Merely being replaced there is harmless."""
    if not flow.innermost:
        return set()
    others = set(memory.allocas(function)).difference(*(storage.allocas for storage in small))
    everything = [*memory.trace(function, others), *small]
    owner = {pointer: storage for storage in everything for pointer in storage.pointers}
    edges: dict[Storage | Instruction, list[Storage | Instruction]] = {}
    for one in (one for block in flow.innermost for one in block.instructions if not op.is_annotation(one)):
        for name in function.reads(one):
            if name in function.definitions:
                edges.setdefault(function.definitions[name], []).append(one)
            if (storage := owner.get(name)) and one.opcode in ("load", "store", "call"):
                is_opaque = one.opcode == "call" and not memory.is_copy(one)
                if is_opaque or storage.is_read_by(one):
                    edges.setdefault(storage, []).append(one)
                if is_opaque or storage.is_written_by(one):
                    edges.setdefault(one, []).append(storage)
    return {node for cycle in cycles(edges) for node in cycle if isinstance(node, Storage)}.intersection(
        small
    )


CURES = (Rewrite(apply, stage="last"),)
