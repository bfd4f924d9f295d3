"""Turn variables into SSA values, placing phis only where a variable is live."""

from collections.abc import Hashable
from dataclasses import dataclass

from kshim.ir.llvm import operands as op
from kshim.ir.llvm.editor import Editor
from kshim.ir.llvm.flow import FlowGraph
from kshim.ir.llvm.memory import Storage
from kshim.ir.llvm.reader import Block
from kshim.ir.llvm.types import Type


@dataclass(frozen=True)
class Variable:
    """It is zero until written. An undefined start could poison the fields that it is combined with."""

    key: Hashable
    type: Type


def zero(of: Type) -> str:
    return {"int": "0", "pointer": "null"}.get(of.kind, "zeroinitializer")


class Values:
    """Call `read` and `write` in the order of each block's instructions, and then `finish`."""

    def __init__(self, editor: Editor, flow: FlowGraph) -> None:
        self._editor, self._flow = editor, flow
        self._latest: dict[tuple[Variable, Block], str] = {}
        self._at_entry: list[tuple[Variable, Block, str]] = []

    def write(self, variable: Variable, block: Block, value: str) -> None:
        self._latest[variable, block] = value

    def read(self, variable: Variable, block: Block) -> str:
        if (variable, block) not in self._latest:
            self._latest[variable, block] = name = self._editor.fresh()
            self._at_entry.append((variable, block, name))
        return self._latest[variable, block]

    def finish(self) -> None:
        editor, phis = self._editor, {}
        # Reading a predecessor adds to the list.
        for variable, block, name in self._at_entry:
            sources = self._flow.predecessors[block] if block in self._flow.position else []
            phis[name] = variable, block, [(self.read(variable, source), source) for source in sources]

        users: dict[str, list[str]] = {}
        for name, (_, _, incoming) in phis.items():
            for value, _ in incoming:
                users.setdefault(editor.resolve(value), []).append(name)
        pending = list(phis)
        while pending:
            name = pending.pop()
            if name not in phis:
                continue
            distinct = {editor.resolve(value) for value, _ in phis[name][2]} - {name}
            if len(distinct) <= 1:
                value = distinct.pop() if distinct else zero(phis[name][0].type)
                editor.substitute(name, value)
                del phis[name]
                waiting = [user for user in users.pop(name, ()) if user in phis]
                users.setdefault(value, []).extend(waiting)
                pending += waiting

        for name, (variable, block, incoming) in phis.items():
            pairs = ", ".join(f"[ {value}, {source.name} ]" for value, source in incoming)
            editor.insert_before(block.instructions[0], f"{name} = phi {variable.type} {pairs}", first=True)


def is_plain(storage: Storage) -> bool:
    """Whether it is one alloca that is only loaded and stored, whole and as its own type."""
    of, count = op.allocated(storage.allocas[0])
    return (
        (count, len(storage.allocas)) == (1, 1)
        and not storage.escapes
        and not storage.comparisons
        and all(
            one.opcode != "call"
            and not op.flags(one)
            and op.access(one)[:2] == (of, storage.allocas[0].result)
            for one in storage.accesses
        )
    )


def promote(editor: Editor, plain: list[Storage]) -> None:
    """Replace allocas for which `is_plain` holds by SSA values."""
    values = Values(editor, FlowGraph(editor.function))
    for storage in plain:
        variable = Variable(storage, op.allocated(storage.allocas[0])[0])
        for access in storage.accesses:
            stored = op.access(access)[2]
            if stored is None:
                editor.substitute(str(access.result), values.read(variable, access.block))
            else:
                values.write(variable, access.block, stored)
        for one in (*storage.allocas, *storage.derivations, *storage.accesses, *storage.annotations):
            editor.replace(one)
    values.finish()
