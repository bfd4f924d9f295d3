"""Find the flags of an LLVM module by data flow, whether they are in memory or in SSA form."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from kshim.ir.graphs import postorder, reverse
from kshim.ir.llvm import Block, Function, Instruction, Module, memory
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.flow import FlowGraph, Loop

_CARRIERS = ("icmp", "trunc", "zext", "sext", "and", "or", "xor", "freeze", "phi", "select")


@dataclass(frozen=True)
class Slot:
    """An alloca, or a pointer parameter, of a function."""

    function: str
    name: str


@dataclass
class _History:
    """What a function does to a slot. What a callee does through a pointer counts at the call."""

    accesses: list[Instruction] = field(default_factory=list)
    passed: list[Slot] = field(default_factory=list)
    sets: list[tuple[Instruction, bool]] = field(default_factory=list)
    searches: list[Instruction] = field(default_factory=list)
    tests: list[Instruction] = field(default_factory=list)
    is_flag: bool = False


class _Facts:
    def __init__(self, function: Function) -> None:
        self.function, self.flow = function, FlowGraph(function)

    @cached_property
    def tested(self) -> set[str]:
        """The values and allocas that decide a branch or select, or are returned."""
        edges: dict[str, list[str]] = {}
        for one in self.function.instructions:
            if decisive := op.condition(one):
                edges.setdefault(decisive, []).append("")
            if one.opcode == "ret":
                targets = [""]
            elif one.opcode == "store":
                _, pointer, value = op.access(one)
                edges.setdefault(str(value), []).append(pointer)
                continue
            else:
                targets = [str(one.result)] if one.opcode in (*_CARRIERS, "load") else []
            for name in self.function.reads(one) if targets else ():
                edges.setdefault(name, []).extend(targets)
        return set(postorder([""], reverse(edges)))

    @cached_property
    def arms(self) -> dict[Block, tuple[Block, Loop]]:
        """The blocks that only one of a loop's several exits leads to, as `found = 1; break;` does."""
        found: dict[Block, tuple[Block, Loop]] = {}
        for block in self.flow.order[1:]:
            above = self.flow.dominator[block]
            loop = self.flow.innermost.get(above)
            if loop and block not in loop.blocks and self.flow.predecessors[block] == [above]:
                if any(target is not block for _, target in loop.exits):
                    found[block] = block, loop
            elif above in found:
                found[block] = found[above]
        return found

    def is_choice(self, value: str) -> bool:
        """Whether a value is itself the outcome of a condition."""
        pending, seen = [value], {value}
        while pending:
            made = self.function.definitions.get(pending.pop())
            if made and made.opcode in ("icmp", "fcmp", "select"):
                return True
            if made and made.opcode in _CARRIERS and made.opcode != "xor":
                pending += (new := set(self.function.reads(made)) - seen)
                seen |= new
        return False

    def loops_that_set(self, at: Instruction, is_choice: bool) -> Iterator[tuple[Loop, Block | None]]:
        """The loops that run this under a condition, each with the exit that it lies on, if any."""
        if at.block in self.arms:
            yield self.arms[at.block][::-1]
        for loop in self.flow.loops_around(at.block):
            if is_choice or not all(self.flow.dominates(at.block, latch) for latch in loop.latches):
                yield loop, None
            if not self.flow.dominates(loop.header, at.block) or not is_choice:
                return

    def is_tested_by(self, test: Instruction, loop: Loop, arm: Block | None) -> bool:
        """Whether `test` comes after the loop, or decides whether it goes on."""
        if arm and self.flow.dominates(arm, test.block):
            return False
        if test.block in loop.blocks:
            return any(source is test.block for source, _ in loop.exits) or self._in_exit_chain(test, loop)
        return self.flow.position.get(test.block, -1) > self.flow.position[loop.header]

    def _in_exit_chain(self, test: Instruction, loop: Loop) -> bool:
        """`while (k < n && !found)` reads the flag in one block, and leaves from the next."""
        targets = self.flow.successors[test.block]
        return any(source in targets and source.instructions[0].opcode == "phi" for source, _ in loop.exits)


class Flags:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._facts = {function.name: _Facts(function) for function in module.functions}
        self._histories: dict[Slot, _History] = {}

    def function(self, name: str) -> Function:
        return self._facts[name].function

    def slots(self) -> Iterator[Slot]:
        """The flags that are in allocas."""
        if not any(facts.flow.innermost for facts in self._facts.values()):
            return
        for name, facts in self._facts.items():
            for alloca in memory.allocas(facts.function):
                of, count = op.allocated(alloca)
                slot = Slot(name, str(alloca.result))
                if of.kind == "int" and count == 1 and self._history(slot).is_flag:
                    yield slot

    def accesses(self, slot: Slot) -> Iterator[tuple[Function, Instruction]]:
        """Every load and store of a slot, those in callees included."""
        pending, seen = [slot], {slot}
        while pending:
            history = self._history(current := pending.pop())
            yield from ((self.function(current.function), access) for access in history.accesses)
            pending += (new := set(history.passed) - seen)
            seen |= new

    def phis(self, name: str) -> list[Instruction]:
        """The flags in SSA form: tested phis that merge what a loop has set under a condition."""
        facts = self._facts[name]
        if not facts.flow.innermost:
            return []
        candidates = [one for one in facts.function.instructions if one.opcode == "phi"]
        return [phi for phi in candidates if phi.result in facts.tested and _is_flag_phi(facts, phi)]

    def _history(self, slot: Slot) -> _History:
        if slot not in self._histories:
            self._histories[slot] = history = _History()
            facts = self._facts[slot.function]
            self._fill(history, facts, slot.name)
            history.is_flag = history.is_flag or _is_flag(facts, history)
        return self._histories[slot]

    def _fill(self, history: _History, facts: _Facts, start: str) -> None:
        function = facts.function
        # The list grows with each pointer that is derived from the slot.
        pointers = [start]
        for pointer in pointers:
            for user in function.users.get(pointer, ()):
                derived = [user.result] if pointer in memory.sources(user) else []
                if user.opcode in ("load", "store"):
                    _, place, stored = op.access(user)
                    if stored == pointer:
                        # Unoptimised code keeps each pointer in an alloca of its own.
                        derived = [
                            one.result for one in function.users.get(place, ()) if one.opcode == "load"
                        ]
                    else:
                        history.accesses.append(user)
                        history.sets += [(user, facts.is_choice(stored))] if stored else []
                        history.tests += [user] if user.result in facts.tested else []
                elif user.opcode == "call" and not op.is_annotation(user):
                    self._through_call(history, user, pointer)
                pointers += [name for name in derived if name and name not in pointers]

    def _through_call(self, history: _History, call: Instruction, pointer: str) -> None:
        callee, arguments = op.call(call)
        if callee not in self._facts:
            return
        facts = self._facts[callee]
        for parameter, argument in zip(facts.function.parameters, arguments, strict=False):
            if argument.value == pointer:
                history.passed.append(Slot(callee, parameter))
                other = self._history(history.passed[-1])
                history.is_flag |= other.is_flag
                history.tests += [call] if other.tests else []
                history.sets += [(call, len(facts.function.blocks) > 1)] if other.sets else []
                if other.searches or any(any(facts.loops_that_set(*one)) for one in other.sets):
                    history.searches.append(call)


def _is_flag(facts: _Facts, history: _History) -> bool:
    position = facts.flow.position
    for call in history.searches:
        start = position.get(call.block, 0), call.start
        if any((position.get(test.block, 0), test.start) > start for test in history.tests):
            return True
    for write, is_choice in history.sets if history.tests else ():
        for loop, arm in facts.loops_that_set(write, is_choice):
            if any(facts.is_tested_by(test, loop, arm) for test in history.tests):
                return True
    return False


def _is_flag_phi(facts: _Facts, phi: Instruction) -> bool:
    of, pairs = op.incoming(phi)
    users = facts.function.users.get(str(phi.result), ())
    # One that only feeds other phis is dealt with where it is read.
    if (
        of.kind != "int"
        or len({value for value, _ in pairs}) < 2
        or all(one.opcode == "phi" for one in users)
    ):
        return False
    if all(one.opcode in ("store", "zext") for one in users) and _is_laundered(facts, phi):
        return False
    flow = facts.flow
    for value, name in pairs:
        source = flow.named[name]
        is_constant = op.Operand(of, value).constant is not None
        loop = facts.arms[source][1] if source in facts.arms else flow.innermost.get(source)
        if loop is None:
            continue
        if phi.block not in loop.blocks:
            inner = flow.innermost.get(source)
            if is_constant and (source in facts.arms or (inner and len(inner.exits) > 1)):
                return True
            if not is_constant and source in loop.blocks and _is_carried_choice(facts, value, loop):
                return True
        elif phi.block is loop.header and source in loop.blocks and _is_carried_choice(facts, value, loop):
            return True
    return False


def _is_laundered(facts: _Facts, phi: Instruction) -> bool:
    users = list(facts.function.users[str(phi.result)])
    users += [two for one in users if one.result for two in facts.function.users.get(one.result, ())]
    return all(one.opcode == "zext" or "volatile" in op.flags(one) for one in users)


def _is_carried_choice(facts: _Facts, value: str, loop: Loop) -> bool:
    """Whether a value is the loop's own last one, set to a constant or a truth under a condition."""
    made = facts.function.definitions.get(value)
    if made is None or made.block not in loop.blocks or made.block is loop.header and made.opcode == "phi":
        return False
    carried = {one.result for one in loop.header.instructions if one.opcode == "phi"}
    if made.opcode in ("phi", "select"):
        choices = memory.sources(made)
        return any(one in carried for one in choices) and any(one[0] != "%" for one in choices)
    if made.opcode in ("or", "and"):
        sides = [side.value for side in op.binary(made)]
        return any(one in carried for one in sides) and any(map(facts.is_choice, set(sides) - carried))
    return False
