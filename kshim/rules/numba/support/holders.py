"""The objects that outlive a call and hold compiled code's copy of a Python list or set."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

from numba.core import types

from kshim.ir.hints import CallWrapper, Func, Type
from kshim.rules.wrapping import around, holding

COPIED = types.List | types.Set

near_holder: ContextVar[bool] = ContextVar("near_holder", default=False)
"""Whether the wrapper that is being built takes or returns a holder."""


def _parts(kind: Type) -> list[Any]:
    if isinstance(kind, types.ClassInstanceType):
        return list(kind.struct.values())
    if isinstance(kind, types.StructRef):
        return list(kind.field_dict.values())
    if isinstance(kind, types.Optional | types.DeferredType):
        return [kind.type if isinstance(kind, types.Optional) else kind.get()]
    if isinstance(kind, types.ListType | types.DictType):
        return [kind.item_type if isinstance(kind, types.ListType) else kind.value_type]
    return list(kind) if isinstance(kind, types.BaseTuple) else []


def _within(kinds: Iterable[Type], seen: set[Any]) -> Iterator[Any]:
    for kind in kinds:
        if kind not in seen:
            seen.add(kind)
            yield kind
            yield from _within(_parts(kind), seen)


def held_by(kinds: Iterable[Type]) -> frozenset[Any]:
    """The types of the lists and sets that the holders among these values have."""
    lasting = types.ClassInstanceType | types.StructRef | types.ListType | types.DictType
    holders = [kind for kind in _within(kinds, set()) if isinstance(kind, lasting)]
    return frozenset(kind for kind in _within(holders, set()) if isinstance(kind, COPIED))


def _noting(self: CallWrapper, *args: object, original: Func, **kwargs: object) -> None:
    with holding(near_holder, bool(held_by([*self.fndesc.argtypes, self.fndesc.restype]))):
        original(self, *args, **kwargs)


NOTING_HOLDERS = around("numba.core.callwrapper:PyCallWrapper.build_wrapper", _noting, ("self", "api"))
