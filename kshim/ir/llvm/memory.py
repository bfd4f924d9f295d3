"""Where the address of an alloca goes: derived pointers, accesses and escapes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import gcd

from kshim.ir.graphs import postorder
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.reader import Function, Instruction
from kshim.ir.llvm.types import Layout

SPACING = 1 << 16
"""How far apart the allocas of one Storage are taken to lie."""

_CASTS = ("bitcast", "addrspacecast")
_COPIES = ("@llvm.memcpy.", "@llvm.memmove.", "@llvm.memset.")


@dataclass(frozen=True)
class Offset:
    """`base` plus an unknown multiple of `step`. It is constant if `step` is 0."""

    base: int
    step: int = 0

    def allows(self, offset: int) -> bool:
        return (offset - self.base) % self.step == 0 if self.step else offset == self.base

    def merged(self, other: Offset) -> Offset:
        return Offset(self.base, gcd(self.step, other.step, self.base - other.base))


@dataclass(eq=False)
class Storage:
    """One alloca, or several that a phi or select chooses between, and everything that touches it.

    `accesses` are loads, stores, and calls of memcpy, memmove and memset. An escape is any use that is
    not understood.
    """

    allocas: list[Instruction]
    pointers: dict[str, Offset] = field(default_factory=dict)
    derivations: list[Instruction] = field(default_factory=list)
    accesses: list[Instruction] = field(default_factory=list)
    comparisons: list[Instruction] = field(default_factory=list)
    annotations: list[Instruction] = field(default_factory=list)
    escapes: list[Instruction] = field(default_factory=list)

    def is_written_by(self, access: Instruction) -> bool:
        if access.opcode == "call":
            return op.call(access)[1][0].value in self.pointers
        return access.opcode == "store"

    def is_read_by(self, access: Instruction) -> bool:
        if access.opcode == "call":
            return op.call(access)[1][1].value in self.pointers
        return access.opcode == "load"


def allocas(function: Function) -> list[Instruction]:
    return [one for one in function.instructions if one.opcode == "alloca"]


def is_copy(instruction: Instruction) -> bool:
    """Whether it calls memcpy, memmove or memset."""
    return instruction.opcode == "call" and op.call(instruction)[0].startswith(_COPIES)


def size_of(alloca: Instruction, layout: Layout) -> int:
    """In bytes; 0 if it is not constant."""
    of, count = op.allocated(alloca)
    return layout.size(of) * (count or 0)


def steps(instruction: Instruction, layout: Layout) -> tuple[int, list[tuple[op.Operand, int]]]:
    """A `getelementptr` as constant bytes, and each variable index with its stride."""
    of, _, indices = op.address(instruction)
    constant, variable = 0, []
    for depth, index in enumerate(indices):
        if depth and layout.resolve(of).kind == "struct":
            offset, of = layout.child(of, index.constant or 0)
            constant += offset
            continue
        of = layout.child(of, 0)[1] if depth else of
        if index.constant is None:
            variable.append((index, layout.size(of)))
        else:
            constant += index.constant * layout.size(of)
    return constant, variable


def sources(derivation: Instruction) -> list[str]:
    """The pointers that an instruction makes a pointer from; none if it is not of that kind."""
    if derivation.opcode == "getelementptr":
        _, base, indices = op.address(derivation)
        return [] if any(index.type.kind != "int" for index in indices) else [base.value]
    if derivation.opcode in _CASTS:
        return [op.cast_source(derivation).value]
    if derivation.opcode == "phi":
        return [value for value, _ in op.incoming(derivation)[1]]
    if derivation.opcode == "select":
        return [choice.value for choice in op.typed(derivation)[1:]]
    return []


def trace(function: Function, roots: Iterable[Instruction]) -> list[Storage]:
    """Follow the address of each alloca in `roots`."""
    starts = {str(root.result): root for root in roots}
    links: dict[str, list[str]] = {name: [] for name in starts}
    pending = list(starts)
    while pending:
        name = pending.pop()
        for user in function.users.get(name, ()):
            if user.result and name in sources(user):
                if user.result not in links:
                    pending.append(user.result)
                links.setdefault(user.result, []).append(name)
                links[name].append(user.result)
    seen: set[str] = set()
    groups = (postorder([name], links, seen)[::-1] for name in starts)
    return [_storage(function, [starts[n] for n in group if n in starts]) for group in groups if group]


def _storage(function: Function, members: list[Instruction]) -> Storage:
    storage = Storage(members, {str(one.result): Offset(at * SPACING) for at, one in enumerate(members)})
    pointers, pending = storage.pointers, list(storage.pointers)
    users: dict[Instruction, None] = {}
    while pending:
        name = pending.pop()
        for user in function.users.get(name, ()):
            users[user] = None
            if not user.result or name not in sources(user):
                continue
            offset = pointers[name]
            if user.opcode == "getelementptr":
                constant, variable = steps(user, function.layout)
                offset = Offset(offset.base + constant, gcd(offset.step, *(stride for _, stride in variable)))
            known = pointers.get(user.result)
            pointers[user.result] = known.merged(offset) if known else offset
            if pointers[user.result] != known:
                pending.append(user.result)
    for user in sorted(users, key=lambda one: one.start):
        _role(storage, user).append(user)
    return storage


def _role(storage: Storage, user: Instruction) -> list[Instruction]:
    pointers = storage.pointers
    if user.result in pointers:
        is_ours = all(name in pointers or name in ("undef", "poison") for name in sources(user))
        return storage.derivations if is_ours else storage.escapes
    if op.is_annotation(user):
        return storage.annotations
    if user.opcode in ("load", "store") and op.access(user)[2] not in pointers:
        return storage.accesses
    if is_copy(user):
        return storage.accesses
    if user.opcode == "icmp" and all(side.value in pointers for side in op.binary(user)):
        return storage.comparisons
    return storage.escapes
