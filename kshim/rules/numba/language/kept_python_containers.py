"""A Python list or set in a typed container or a jitclass comes back alive, and with compiled code's changes.

Numba stores a copy of the items and the address of the Python object, but no reference to it. It later
returns whatever lies there, even if compiled code has changed the copy since.

Before::

    rows.append([1, 2])     # the Python list is freed at once
    rows[0]                 # some other object

After::

    rows.append([1, 2])     # the Python list lives as long as the copy
    rows[0]                 # that list, or a new one if compiled code has changed the copy

A list and its copy are released by a later call that stores another. Where a field's type is not reflected,
only the changes of a function that is given the holder are noticed. Compiled code does not see the
interpreter's later changes. It is off until enabled, since a program that never reads the list back would
hold it for nothing, and one whose change was undone comes back as another object.

To avoid it: Store a `numba.typed.List`, or keep the Python list for as long as its holder.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.cpython.setobj import SetInstance

from kshim.core import journal
from kshim.ir.hints import CallWrapper, Container, Func, Lower, PythonAPI, Type, Value
from kshim.rules.numba.support.python_calls import call_python
from kshim.rules.wrapping import around, holding

ID = "kept-python-containers"
GROUP = "opt-in"
_RECHECKED = 3
"""More than one, so that the search for copies that are out of use keeps up with new ones."""
_kept: deque[tuple[object, Any]] = deque()
_COPIED = types.List | types.Set
_near_holder: ContextVar[bool] = ContextVar("_near_holder", default=False)
"""Whether the wrapper that is being built takes or returns a holder."""
_held: ContextVar[frozenset[Any]] = ContextVar("held", default=frozenset())
"""The types of the containers that the function which is being lowered can reach through a holder."""


def keep(container: object, memory: Any) -> None:
    """`memory` is a counted reference to the copy. Cached code calls this by name."""
    with suppress(IndexError):
        for _ in range(_RECHECKED):
            if (oldest := _kept.popleft())[1].refcount > 1:
                _kept.append(oldest)
    _kept.append((container, memory))


def _keep_if_held(python: PythonAPI, kind: Type, obj: Value, value: Value) -> None:
    """After the call. The count of references is the first word of Numba's record of an allocation."""
    builder, record = python.builder, python.context.make_helper(python.builder, kind, value).meminfo
    with builder.if_then(cgutils.is_not_null(builder, record)):
        count = builder.load(builder.bitcast(record, cgutils.intp_t.as_pointer()))
        with builder.if_then(builder.icmp_signed(">", count, count.type(1))), python.err_push():
            python.context.nrt.incref(builder, kind, value)
            python.incref(obj)
            python.decref(call_python(python, keep, [obj, python.nrt_meminfo_as_pyobject(record)]))


def _keeping(self: PythonAPI, typ: Type, obj: Value, *, original: Func) -> object:
    native = original(self, typ, obj)
    if not (_near_holder.get() and isinstance(typ, _COPIED) and typ.reflected):
        return native
    journal.fired(ID)
    own_cleanup = native.cleanup

    def cleanup() -> None:
        _keep_if_held(self, typ, obj, native.value)
        own_cleanup()

    native.cleanup = cleanup
    return native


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


def _held_by(kinds: Iterable[Type]) -> frozenset[Any]:
    """The types of the lists and sets that the holders among these values have."""
    lasting = types.ClassInstanceType | types.StructRef | types.ListType | types.DictType
    holders = [kind for kind in _within(kinds, set()) if isinstance(kind, lasting)]
    return frozenset(kind for kind in _within(holders, set()) if isinstance(kind, _COPIED))


def _noting(self: CallWrapper, *args: object, original: Func, **kwargs: object) -> None:
    with holding(_near_holder, bool(_held_by([*self.fndesc.argtypes, self.fndesc.restype]))):
        original(self, *args, **kwargs)


def _noting_held(self: Lower, *, original: Func) -> None:
    with holding(_held, _held_by(self.fndesc.argtypes or ())):
        original(self)


def _payload(container: Container) -> Any:
    return container.payload if isinstance(container, SetInstance) else container._payload


def _marking(self: Container, val: bool, *, original: Func) -> None:
    """Numba marks a change only if the type is reflected."""
    if val and not self._ty.reflected and self._ty in _held.get():
        _payload(self).dirty = cgutils.true_bit
    original(self, val)


def _without_stale_parent(
    self: PythonAPI, typ: Type, val: Value, *args: object, original: Func, **kwargs: object
) -> object:
    if _near_holder.get() and isinstance(typ, _COPIED):
        journal.fired(ID)
        instance = SetInstance if isinstance(typ, types.Set) else ListInstance
        is_changed = _payload(instance(self.context, self.builder, typ, val)).dirty
        copy = self.context.make_helper(self.builder, typ, val)
        copy.parent = self.builder.select(is_changed, self.get_null_object(), copy.parent)
        val = copy._getvalue()
    return original(self, typ, val, *args, **kwargs)


CURES = (
    around("numba.core.callwrapper:PyCallWrapper.build_wrapper", _noting, ("self", "api")),
    around("numba.core.pythonapi:PythonAPI.to_native_value", _keeping),
    around("numba.core.lowering:BaseLower.lower", _noting_held),
    around("numba.cpython.listobj:ListInstance.set_dirty", _marking),
    around("numba.cpython.setobj:SetInstance.set_dirty", _marking),
    around("numba.core.pythonapi:PythonAPI.from_native_value", _without_stale_parent),
)
