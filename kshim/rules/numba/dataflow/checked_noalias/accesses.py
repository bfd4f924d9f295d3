"""How the function that Numba makes of a parallel loop reaches the memory of its parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numba.core import analysis, ir, types

from kshim.ir.hints import Block, Blocks, Stmt, TypeMap
from kshim.ir.numba import effects, kinds
from kshim.ir.numba.aliasing import ANYWHERE, Aliases, outside_site
from kshim.ir.numba.code import expression
from kshim.ir.numba.loops import index_parts
from kshim.ir.numba.reading import read_code

Index = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Access:
    """`index` names the variables that select one item. It is None for any other use, such as by a view."""

    parameter: str
    write: bool
    index: Index | None
    statement: Any
    label: int


@dataclass(frozen=True)
class Loop:
    """`counter` is the variable that counts up from zero or more, if there is one."""

    header: int
    labels: frozenset[int]
    counter: str | None
    depth: int
    is_innermost: bool


class Kernel:
    def __init__(self, blocks: Blocks, typemap: TypeMap, parameters: Sequence[str]) -> None:
        self.code = read_code(blocks, typemap)
        self.aliases = Aliases(self.code)
        self._parameter_at = {outside_site(name): name for name in parameters}
        found = analysis.compute_cfg_from_blocks(blocks).loops().values()
        self.loops = [
            Loop(
                loop.header,
                frozenset(loop.body),
                self._counter(blocks[loop.header]),
                depth=sum(loop.header in other.body for other in found),
                is_innermost=sum(other.header in loop.body for other in found) == 1,
            )
            for loop in found
        ]
        self.accesses = [
            access
            for label, block in blocks.items()
            for s in block.body
            for access in self._accesses(s, label)
        ]

    def within(self, loop: Loop) -> list[Access]:
        return [access for access in self.accesses if access.label in loop.labels]

    def _accesses(self, statement: Stmt, label: int) -> Iterator[Access]:
        for touch in effects.touches(self.code, [statement]):
            parameter = self._parameter(touch.name)
            if parameter and touch.index and (index := self._index(touch.name, touch.index)):
                yield Access(parameter, touch.write, index, statement, label)
                continue
            sites = self.aliases.reach(touch.name) if touch.deep else self.aliases.sites(touch.name)
            for site in sorted(sites & self.aliases.outside):
                yield Access(self._parameter_at.get(site, ANYWHERE), touch.write, None, statement, label)

    def _parameter(self, name: str) -> str | None:
        """The parameter that a variable is. Numba passes the items of a tuple one by one."""
        definition = self.code.definition(name)
        if definition is not None and isinstance(definition.value, ir.Arg):
            return str(definition.value.name)
        load = expression(definition, "static_getitem", "getattr")
        kind: Any = self.code.type(load.value.name) if load else None
        made = expression(self.code.definition(load.value.name), "build_tuple", "call") if load else None
        if made is None or not kinds.is_a(kind, types.BaseTuple):
            return None
        position = load.index if load.op == "static_getitem" else None
        if made.op == "build_tuple":
            return self._parameter(made.items[position].name) if isinstance(position, int) else None
        field = load.attr if load.op == "getattr" else isinstance(position, int) and kind.fields[position]
        given = dict(made.kws) if self.code.global_value(made.func.name) is kind.instance_class else {}
        return self._parameter(given[field].name) if field in given else None

    def _index(self, array: str, name: str) -> Index | None:
        code = self.code
        parts = index_parts(code, name)
        is_item = code.is_array(array) and len(parts) == code.type(array).ndim
        return parts if is_item and all(kinds.is_a(code.type(p), types.Integer) for p in parts) else None

    def _counter(self, header: Block) -> str | None:
        code = self.code
        item: Any = next((s for s in header.body if expression(s, "pair_first")), None)
        step = item and expression(code.definition(item.value.value.name), "iternext")
        source = step and expression(code.definition(step.value.name), "getiter")
        call = source and expression(code.definition(source.value.name), "call")
        if not call or not kinds.is_a(code.type(source.value.name), types.RangeType) or len(call.args) > 2:
            return None
        if code.global_value(call.func.name) is not range or len(code.definitions[item.target.name]) > 1:
            return None
        # A negative index counts from the end, so one item could come twice.
        start = getattr(code.definition(call.args[0].name), "value", None) if call.args else None
        from_zero = len(call.args) == 1 or (isinstance(start, ir.Const) and start.value >= 0)
        return str(item.target.name) if from_zero or not code.type(item.target.name).signed else None
