"""A function that changes the default array of a parameter changes that very array, as in Python.

Numba compiles a default array as a constant, though its type allows stores. They are lost, or crash.

Before::

    def add(x, total=np.zeros(1)):
        total[0] += x       # on a constant copy

After::

    def add(x, total=np.zeros(1)):
        total[0] += x       # on the array itself, so the next call sees it

The code then holds the array's address, so it cannot be cached. A default that is only read, and is not
returned, stays a constant.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
from numba.core import ir, types

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding

_changing: ContextVar[frozenset[int]] = ContextVar("changing", default=frozenset())
"""The `id` of each default array that the function which is being lowered may change."""


def _arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _arrays_in(item)
    elif isinstance(value, np.ndarray) and value.flags.writeable and value.size:
        yield value


def _default_of(statement: Any, typemap: Any) -> Any:
    """The default of a function that was inlined has become a constant."""
    if isinstance(statement.value, ir.Arg):
        kind = typemap.get(f"arg.{statement.value.name}")
        return kind.value if isinstance(kind, types.Omitted) else None
    return statement.value.value if isinstance(statement.value, ir.Const) else None


def _changed_defaults(func_ir: Any, typemap: Any) -> frozenset[int]:
    assignments = (each for block in func_ir.blocks.values() for each in block.find_insts(ir.Assign))
    holders = [(each.target.name, a) for each in assignments for a in _arrays_in(_default_of(each, typemap))]
    if not holders:
        return frozenset()
    from kshim.ir.numba import effects
    from kshim.ir.numba.aliasing import ANYWHERE, Aliases
    from kshim.ir.numba.code import Code

    code = Code(func_ir.blocks, typemap)
    for name, _ in holders:
        # A variable with no definition counts as memory from outside, where a constant counts as none.
        code.definitions.pop(name, None)
    aliases = Aliases(code)
    written = {touch.name for touch in effects.touches(code, code.statements) if touch.write} - {ANYWHERE}
    returned = {each.value.name for each in code.statements if isinstance(each, ir.Return)}
    at_risk = aliases.exposed.union(*map(aliases.reach, written | returned))
    return frozenset(id(array) for name, array in holders if aliases.reach(name) & at_risk)


def _noting_changes(original: Callable[[Any], None]) -> Callable[[Any], None]:
    def lower(self: Any) -> None:
        with holding(_changing, _changed_defaults(self.func_ir, self.fndesc.typemap)):
            original(self)

    return lower


def _by_address(original: Callable[..., Any]) -> Callable[..., Any]:
    def make_constant_array(self: Any, builder: Any, typ: Any, ary: Any) -> Any:
        if not (typ.mutable and id(ary) in _changing.get()):
            return original(self, builder, typ, ary)
        journal.fired("live-default-arrays")
        # Numba takes the address of an array that it does not know to be contiguous.
        return original(self, builder, typ.copy(layout="A"), ary)

    return make_constant_array


CURES = (
    Patch("numba.core.lowering:BaseLower.lower", ("self",), _noting_changes),
    Patch("numba.core.base:BaseContext.make_constant_array", ("self", "builder", "typ", "ary"), _by_address),
)
