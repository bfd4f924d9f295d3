"""Describe an LLVM module's uses of memory, as `choice` needs them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from kshim.ir.graphs import postorder
from kshim.ir.llvm import Function, Instruction, Module, memory
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.flow import FlowGraph
from kshim.ir.llvm.types import Layout, Type, parse_type
from kshim.rules.drivers.support.narrow_stores.choice import WIDEST, Use

Site = tuple[str, int]
"""A function's name, and where an instruction starts in its text."""

_PRIVATE, _GENERIC = 0, 4
_LONGEST_SPLIT = 256
"""A longer copy stays a loop."""
_UNKNOWN = ("", "")


def uses(module: Module) -> list[Use[Site]]:
    functions = list(module.functions)
    pointers = _Pointers(functions)
    loops = {function.name: FlowGraph(function).innermost for function in functions}
    calls = Counter[str]()
    for function in functions:
        for one in (one for one in function.instructions if one.opcode == "call"):
            calls[op.call(one)[0]] += 1 + (one.block in loops[function.name])
    repeated = set(postorder([name for name in loops if calls[name] > 1], module.callees))
    found = []
    for function in functions:
        for one in function.instructions:
            for pointer, writes, parts, size in _accesses(module, function, one, pointers):
                owner = pointers.owner(function, pointer.value)
                if owner in pointers.in_registers:
                    continue
                found.append(
                    Use(
                        (function.name, one.start),
                        function.name,
                        (function.name, one.block.name),
                        frozenset([owner]),
                        None if pointer.type.space == _GENERIC else pointer.type.space,
                        writes,
                        parts,
                        size,
                        _address(function, pointer.value) if writes and one.opcode == "store" else None,
                        repeats=one.block in loops[function.name] or function.name in repeated,
                        in_kernel=not calls[function.name],
                    )
                )
    return found


def narrow_parts(of: Type, layout: Layout) -> int:
    of = layout.resolve(of)
    if of.kind == "array":
        return of.count * narrow_parts(of.parts[0], layout)
    if of.kind == "struct":
        return sum(narrow_parts(part, layout) for part in of.parts)
    lane = of.parts[0] if of.kind == "vector" else of
    return (0 < lane.bits < 32 and layout.size(of) < WIDEST) * (1 + (of.count == 3))


def vector_store(callee: str) -> str:
    """The builtin's name, if a mangled name is that of a `vstore`."""
    digits = len(callee[3:]) - len(callee[3:].lstrip("0123456789"))
    name = callee[3 + digits :][: int(callee[3 : 3 + digits])] if callee.startswith("@_Z") and digits else ""
    name = name.removeprefix("__spirv_ocl_")
    return name if name.startswith("vstore") else ""


def _accesses(
    module: Module, function: Function, one: Instruction, pointers: _Pointers
) -> Iterator[tuple[op.Operand, bool, int, int]]:
    """Each pointer that is used, whether for a write, and the write's narrow parts and size."""
    layout = module.layout
    if one.opcode in ("load", "store"):
        of, name, stored = op.access(one)
        pointer = op.Operand(parse_type(op.parts(one)[1])[0], name)
        parts = narrow_parts(of, layout) if stored and not op.flags(one) else 0
        yield pointer, bool(stored), parts, layout.size(of)
    elif one.opcode != "call" or op.is_annotation(one) or op.call(one)[0] in module.ranges:
        return
    elif memory.is_copy(one):
        target, source, length, volatile = op.call(one)[1][:4]
        size = length.constant or 0
        if source.type.kind == "pointer":
            yield source, False, 0, size
            owner = pointers.owner(function, source.value)
            # The compiler splits a copy from a private variable as that variable's own accesses do.
            is_split = (
                owner in pointers.narrow if source.type.space in (_PRIVATE, _GENERIC) else size % 4 != 0
            )
        else:
            is_split = source.constant is None
        yield target, True, size * (is_split and volatile.constant == 0 and size <= _LONGEST_SPLIT), size
    else:
        callee, arguments = op.call(one)
        for argument in (each for each in arguments if each.type.kind == "pointer"):
            lanes, width = 0, 2
            if name := vector_store(callee):
                value = arguments[0].type
                width = 2 if "half" in name else layout.size(value.parts[0] if value.parts else value)
                lanes = (value.count or 1) * (width < 4)
            yield argument, "vload" not in callee, lanes, lanes * width


def _address(function: Function, pointer: str) -> tuple[Hashable, int]:
    offset = 0
    terms: list[tuple[str, int]] = []
    while (made := function.definitions.get(pointer)) and made.opcode in ("getelementptr", "bitcast"):
        if not memory.sources(made):
            break
        if made.opcode == "getelementptr":
            constant, variable = memory.steps(made, function.layout)
            offset += constant
            for index, stride in variable:
                sum_ = function.definitions.get(index.value)
                left, right = op.binary(sum_) if sum_ and sum_.opcode in ("add", "or") else (index, index)
                offset += (right.constant or 0) * stride
                terms.append((index.value if right.constant is None else left.value, stride))
        pointer = memory.sources(made)[0]
    return (function.name, pointer, *sorted(terms)), offset


class _Pointers:
    """Groups of pointers that are made from one another, across calls and through local variables."""

    def __init__(self, functions: list[Function]) -> None:
        self._named = {function.name: function for function in functions}
        self._links: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self._varying: list[tuple[str, str]] = []
        self._narrow: list[tuple[str, str]] = []
        for function in functions:
            for one in function.instructions:
                self._note(function, one)
        seen: set[tuple[str, str]] = set()
        self._owners = {
            key: start for start in [_UNKNOWN, *self._links] for key in postorder([start], self._links, seen)
        }
        private = {self.owner(f, str(one.result)) for f in functions for one in memory.allocas(f)}
        #: The private variables whose every address is constant.
        self.in_registers = private - {self._owner(key) for key in self._varying} - {None}
        #: What is accessed in narrow parts.
        self.narrow = {None, *map(self._owner, self._narrow)}

    def owner(self, function: Function, pointer: str) -> Hashable | None:
        return self._owner(_key(function, pointer))

    def _owner(self, key: tuple[str, str]) -> Hashable | None:
        found = self._owners.get(key, key)
        return None if found == _UNKNOWN else found

    def _link(self, one: tuple[str, str], other: tuple[str, str]) -> None:
        self._links.setdefault(one, []).append(other)
        self._links.setdefault(other, []).append(one)

    def _note(self, function: Function, one: Instruction) -> None:
        result = _key(function, one.result or "%")
        if one.opcode in ("phi", "select") and _result_type(one).kind != "pointer":
            return
        if sources := memory.sources(one):
            if one.opcode == "bitcast" and op.cast_source(one).type.kind != "pointer":
                return
            for source in (name for name in sources if name not in ("null", "undef", "poison")):
                self._link(result, _key(function, source))
            if len(sources) > 1 or (one.opcode == "getelementptr" and memory.steps(one, function.layout)[1]):
                self._varying.append(result)
        elif one.opcode in ("load", "store"):
            self._note_access(function, one)
        elif one.opcode == "call" and not op.is_annotation(one):
            self._note_call(function, one)
        elif one.opcode in ("inttoptr", "extractvalue", "extractelement"):
            self._link(result, _UNKNOWN)
        elif one.opcode in ("ptrtoint", "insertvalue", "ret"):
            self._varying += (_key(function, name) for name in function.reads(one))

    def _note_access(self, function: Function, one: Instruction) -> None:
        of, pointer, stored = op.access(one)
        if narrow_parts(of, function.layout):
            self._narrow.append(_key(function, pointer))
        if of.kind == "pointer":
            slot = function.definitions.get(pointer)
            is_slot = slot and slot.opcode == "alloca"
            value = _key(function, stored or str(one.result))
            if stored is None or is_slot:
                self._link(value, _key(function, f"{pointer} holds") if is_slot else _UNKNOWN)
            stores = [user for user in function.users.get(pointer, ()) if user.opcode != "load"]
            if stored and (not is_slot or sum(not op.is_annotation(user) for user in stores) > 1):
                self._varying.append(value)

    def _note_call(self, function: Function, one: Instruction) -> None:
        callee, arguments = op.call(one)
        if one.result and parse_type(one.tokens)[0].kind in ("pointer", "function"):
            self._link(_key(function, one.result), _UNKNOWN)
        if helper := self._named.get(callee):
            for parameter, argument in zip(helper.parameters, arguments, strict=False):
                if argument.type.kind == "pointer":
                    self._link(_key(function, argument.value), _key(helper, parameter))
        elif memory.is_copy(one):
            self._narrow += (
                _key(function, side.value) for side in arguments[:1] if side.type.space == _PRIVATE
            )


def _result_type(choice: Instruction) -> Type:
    return op.incoming(choice)[0] if choice.opcode == "phi" else op.typed(choice)[1].type


def _key(function: Function, value: str) -> tuple[str, str]:
    """A constant goes by the global variable in it."""
    if value[0] == "%":
        return function.name, value
    name = next((word for word in value.replace(",", " ").replace(")", " ").split() if word[0] == "@"), "")
    return "", name
